#include <algorithm>
#include <limits>
#include <vector>

#include "backends/cpu/linalg.h"
#include "core/error.h"

namespace ascus::cpu {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr std::int64_t kNobody = -1;

/// The Hungarian method. Workers, of whom there are no more than jobs, join one at a time, each along the
/// cheapest chain of exchanges that ends at a free job. Prices keep every step's cost from being negative.
class Matching {
 public:
  /// `costs` has a row for each worker.
  Matching(std::vector<double> costs, std::int64_t workers, std::int64_t jobs)
      : costs_(std::move(costs)),
        jobs_(jobs),
        wages_(workers),
        prices_(jobs),
        job_of_(workers, kNobody),
        worker_of_(jobs, kNobody) {
    for (std::int64_t worker = 0; worker < workers; ++worker) add(worker);
  }

  const std::vector<std::int64_t>& job_of() const { return job_of_; }
  const std::vector<std::int64_t>& worker_of() const { return worker_of_; }

 private:
  struct Route {
    double length = kInfinity;
    std::int64_t worker = kNobody;  ///< Who would take the job at its end.
    bool is_settled = false;
  };

  /// Extends the routes through `worker`, who is `so_far` away, and returns the nearest job still open.
  std::int64_t extend(std::vector<Route>& routes, std::int64_t worker, double so_far) const {
    std::int64_t nearest = kNobody;
    for (std::int64_t job = 0; job < jobs_; ++job) {
      Route& route = routes[job];
      if (route.is_settled) continue;
      const double length = so_far + costs_[worker * jobs_ + job] - wages_[worker] - prices_[job];
      if (length < route.length) route = {length, worker};
      if (nearest == kNobody || std::pair(route.length, worker_of_[job] != kNobody) <
                                    std::pair(routes[nearest].length, worker_of_[nearest] != kNobody)) {
        nearest = job;
      }
    }
    if (routes[nearest].worker == kNobody)
      throw RuntimeError("linear_sum_assignment: every assignment has an infinite cost");
    return nearest;
  }

  void add(std::int64_t newcomer) {
    std::vector<Route> routes(jobs_);
    std::int64_t end = extend(routes, newcomer, 0);
    while (worker_of_[end] != kNobody) {
      routes[end].is_settled = true;
      end = extend(routes, worker_of_[end], routes[end].length);
    }
    wages_[newcomer] += routes[end].length;
    for (std::int64_t job = 0; job < jobs_; ++job) {
      if (!routes[job].is_settled) continue;
      const double slack = routes[end].length - routes[job].length;
      wages_[worker_of_[job]] += slack;
      prices_[job] -= slack;
    }
    while (end != kNobody) {
      worker_of_[end] = routes[end].worker;
      std::swap(job_of_[worker_of_[end]], end);
    }
  }

  std::vector<double> costs_;
  std::int64_t jobs_;
  std::vector<double> wages_;
  std::vector<double> prices_;
  std::vector<std::int64_t> job_of_;
  std::vector<std::int64_t> worker_of_;
};

/// The column of each row, or `kNobody`, among the first `columns` of rows that are `stride` apart.
std::vector<std::int64_t> columns_of_rows(const double* matrix, std::int64_t rows, std::int64_t columns,
                                          std::int64_t stride) {
  const bool rows_are_workers = rows <= columns;
  std::vector<double> costs(rows * columns);
  for (std::int64_t i = 0; i < rows; ++i) {
    for (std::int64_t j = 0; j < columns; ++j) {
      const double cost = matrix[i * stride + j];
      if (!(cost > -kInfinity))
        throw RuntimeError("linear_sum_assignment: a cost is NaN or an infinite gain");
      costs[rows_are_workers ? i * columns + j : j * rows + i] = cost;
    }
  }
  const Matching matching(std::move(costs), std::min(rows, columns), std::max(rows, columns));
  return rows_are_workers ? matching.job_of() : matching.worker_of();
}

}  // namespace

MatrixRoutine assignment_routine(const Type& matrix) {
  return [rows = std::int64_t{matrix.shape[0]}, width = std::int64_t{matrix.shape[1]}](std::byte* const* at) {
    std::int64_t columns = *reinterpret_cast<const std::int64_t*>(at[1]);
    if (columns == std::numeric_limits<std::int64_t>::max()) columns = width;
    if (columns < 0 || columns > width)
      throw RuntimeError("linear_sum_assignment: dimension_limit must be in [0, {}], but is {}", width,
                         columns);
    auto* chosen_rows = reinterpret_cast<std::int64_t*>(at[2]);
    auto* chosen_columns = reinterpret_cast<std::int64_t*>(at[3]);
    for (std::int64_t* chosen : {chosen_rows, chosen_columns})
      std::fill_n(chosen, std::min(rows, width), kNobody);
    const auto matched = columns_of_rows(reinterpret_cast<const double*>(at[0]), rows, columns, width);
    for (std::int64_t row = 0; row < rows; ++row) {
      if (matched[row] == kNobody) continue;
      *chosen_rows++ = row;
      *chosen_columns++ = matched[row];
    }
  };
}

}  // namespace ascus::cpu
