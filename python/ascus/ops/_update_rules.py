"""The optimizers' mathematics. Each rule maps state, a gradient and coefficients to the next state."""

from __future__ import annotations

from ascus import _core
from ascus._tensor import Tensor
from ascus.ops._adapt import Operand

State = tuple[Tensor, ...]


def blend(old: Tensor, new: Tensor, keeping: Operand) -> Tensor:
    """A running mean after one more sample."""
    return old + (new - old) * (1 - keeping)


def _shrunk(x: Tensor, amount: Tensor) -> Tensor:
    """`x` moved towards zero by `amount`, but not past it."""
    return x.sign() * _core.relu(x.abs() - _core.relu(amount))


def gradient_descent(var: Tensor, grad: Tensor, lr: Tensor) -> State:
    """A step against the gradient."""
    return (var - lr * grad,)


def momentum(
    var: Tensor, accum: Tensor, grad: Tensor, lr: Tensor, friction: Tensor, *, nesterov: bool
) -> State:
    """A step against a decaying sum of gradients."""
    if var.is_floating_point():
        return _core.momentum_update(var, accum, grad, lr, friction, nesterov)
    accum = accum * friction + grad
    return var - lr * (grad + accum * friction if nesterov else accum), accum


def scaled_momentum(
    var: Tensor, accum: Tensor, grad: Tensor, decay: Tensor, scale: Tensor, lr: Tensor, friction: Tensor
) -> State:
    """Momentum of a gradient that is first decayed and scaled."""
    return momentum(var, accum, (grad + decay * var) * scale, lr, friction, nesterov=False)


def lars(
    var: Tensor,
    grad: Tensor,
    squares: Tensor,
    grad_squares: Tensor,
    decay: Tensor,
    lr: Tensor,
    eta: Tensor,
    epsilon: Tensor,
    *,
    clips: bool,
) -> State:
    """No state, but the decayed gradient at its layer's own rate (You et al., 2017)."""
    trust = eta * squares.sqrt() / (grad_squares.sqrt() + decay * squares.sqrt() + epsilon)
    return ((grad + decay * var) * (_core.minimum(trust / lr, 1) if clips else trust),)


def keras_momentum(
    var: Tensor, accum: Tensor, grad: Tensor, lr: Tensor, friction: Tensor, *, nesterov: bool
) -> State:
    """Momentum whose state is the last step itself."""
    return momentum(var, accum, -lr * grad, -_core.ones_like(lr), friction, nesterov=nesterov)


def sgd(
    var: Tensor,
    accum: Tensor,
    fresh: Tensor,
    grad: Tensor,
    lr: Tensor,
    friction: Tensor,
    dampening: Tensor,
    decay: Tensor,
    *,
    nesterov: bool,
) -> State:
    """Damped momentum, which starts from the whole gradient where `fresh` is positive."""
    grad, is_moving = grad + decay * var, friction > 0
    is_running = is_moving & (fresh <= 0)
    velocity = _core.where(is_running, accum * friction + grad * (1 - dampening), grad)
    step = grad + velocity * friction if nesterov else velocity
    return var - lr * step, _core.where(is_moving, velocity, accum), _core.where(is_moving, 0, fresh)


def adam(
    var: Tensor,
    m: Tensor,
    v: Tensor,
    grad: Tensor,
    beta1_power: Tensor,
    beta2_power: Tensor,
    lr: Tensor,
    beta1: Tensor,
    beta2: Tensor,
    epsilon: Tensor,
    *,
    nesterov: bool = False,
    peak: Tensor | None = None,
) -> State:
    """Adam with bias correction. `peak`, if given, is the largest `v` so far, and is returned last."""
    m, v = blend(m, grad, beta1), blend(v, grad.square(), beta2)
    spread = v if peak is None else _core.maximum(peak, v)
    rate = lr * (1 - beta2_power).sqrt() / (1 - beta1_power)
    var = var - rate * (blend(m, grad, beta1) if nesterov else m) / (spread.sqrt() + epsilon)
    return (var, m, v) if peak is None else (var, m, v, spread)


def amsgrad(
    var: Tensor,
    m: Tensor,
    v: Tensor,
    peak: Tensor,
    grad: Tensor,
    *coefficients: Tensor,
    nesterov: bool = False,
) -> State:
    """Adam that divides by the largest second moment so far."""
    return adam(var, m, v, grad, *coefficients, nesterov=nesterov, peak=peak)


def adam_weight_decay(
    var: Tensor,
    m: Tensor,
    v: Tensor,
    grad: Tensor,
    lr: Tensor,
    beta1: Tensor,
    beta2: Tensor,
    epsilon: Tensor,
    decay: Tensor,
) -> State:
    """Adam with decoupled decay, and no bias correction."""
    zero = _core.zeros_like(lr)
    return adam(var - lr * decay * var, m, v, grad, zero, zero, lr, beta1, beta2, epsilon)


def adamax(
    var: Tensor,
    m: Tensor,
    v: Tensor,
    grad: Tensor,
    beta1_power: Tensor,
    lr: Tensor,
    beta1: Tensor,
    beta2: Tensor,
    epsilon: Tensor,
) -> State:
    """Adam that divides by a decaying maximum of the gradients' sizes."""
    m, v = blend(m, grad, beta1), _core.maximum(beta2 * v, grad.abs())
    return var - lr / (1 - beta1_power) * m / (v + epsilon), m, v


def adadelta(
    var: Tensor, accum: Tensor, accum_update: Tensor, grad: Tensor, lr: Tensor, rho: Tensor, epsilon: Tensor
) -> State:
    """A step scaled by the ratio of the recent steps' size to the recent gradients'."""
    accum = blend(accum, grad.square(), rho)
    step = (accum_update + epsilon).sqrt() * grad / (accum + epsilon).sqrt()
    return var - lr * step, accum, blend(accum_update, step.square(), rho)


def adagrad(
    var: Tensor, accum: Tensor, grad: Tensor, lr: Tensor, epsilon: Tensor, *, update_slots: bool
) -> State:
    """A step divided by the root of the sum of squared gradients."""
    accum = accum + grad.square() if update_slots else accum
    return var - lr * grad / (accum.sqrt() + epsilon), accum


def adagrad_dual_averaging(
    _var: Tensor,
    total: Tensor,
    squares: Tensor,
    grad: Tensor,
    lr: Tensor,
    l1: Tensor,
    l2: Tensor,
    step: Tensor,
) -> State:
    """The weights that minimise the regularised sum of all gradients."""
    total, squares = total + grad, squares + grad.square()
    return -lr * _shrunk(total, l1 * step) / (l2 * step * lr + squares.sqrt()), total, squares


def proximal_descent(var: Tensor, grad: Tensor, lr: Tensor, l1: Tensor, l2: Tensor) -> State:
    """A step against the gradient, and then towards zero."""
    return (_shrunk(var - lr * grad, lr * l1) / (1 + lr * l2),)


def proximal_adagrad(var: Tensor, accum: Tensor, grad: Tensor, lr: Tensor, l1: Tensor, l2: Tensor) -> State:
    """Proximal descent at Adagrad's rate."""
    accum = accum + grad.square()
    return *proximal_descent(var, grad, lr / accum.sqrt(), l1, l2), accum


def ftrl(
    var: Tensor,
    accum: Tensor,
    linear: Tensor,
    grad: Tensor,
    lr: Tensor,
    l1: Tensor,
    l2: Tensor,
    lr_power: Tensor,
    l2_shrinkage: Operand = 0,
) -> State:
    """Follow the regularised leader (McMahan et al., 2013)."""
    grown = accum + grad.square()
    before, after = accum**-lr_power / lr, grown**-lr_power / lr
    linear = linear + grad + (2 * l2_shrinkage - (after - before)) * var
    return _core.where(linear.abs() <= l1, 0, -_shrunk(linear, l1) / (after + 2 * l2)), grown, linear


def rms_prop(
    var: Tensor,
    square: Tensor,
    moment: Tensor,
    grad: Tensor,
    lr: Tensor,
    rho: Tensor,
    friction: Tensor,
    epsilon: Tensor,
) -> State:
    """Momentum of gradients divided by their recent root mean square."""
    square = blend(square, grad.square(), rho)
    moment = moment * friction + lr * grad / (square + epsilon).sqrt()
    return var - moment, square, moment


def centered_rms_prop(
    var: Tensor,
    mean: Tensor,
    square: Tensor,
    moment: Tensor,
    grad: Tensor,
    lr: Tensor,
    rho: Tensor,
    friction: Tensor,
    epsilon: Tensor,
) -> State:
    """RMSProp that divides by the recent standard deviation."""
    mean = blend(mean, grad, rho)
    var, square, moment = rms_prop(var, square, moment, grad, lr, rho, friction, epsilon - mean.square())
    return var, mean, square, moment


def add_sign(
    var: Tensor, m: Tensor, grad: Tensor, lr: Tensor, alpha: Tensor, sign_decay: Tensor, beta: Tensor
) -> State:
    """A step that is longer where the gradient agrees in sign with its recent mean."""
    m = blend(m, grad, beta)
    return var - lr * (alpha + sign_decay * grad.sign() * m.sign()) * grad, m


def power_sign(
    var: Tensor, m: Tensor, grad: Tensor, lr: Tensor, logbase: Tensor, sign_decay: Tensor, beta: Tensor
) -> State:
    """As `add_sign`, with the agreement in an exponent."""
    m = blend(m, grad, beta)
    return var - lr * (logbase * sign_decay * grad.sign() * m.sign()).exp() * grad, m
