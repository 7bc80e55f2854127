# From the root of a clone: docker build -f examples/cloud/Dockerfile -t ascus .
# This file has not been built: see docs/cloud.md.
FROM debian:12
RUN apt-get update && apt-get install -y --no-install-recommends make ca-certificates
WORKDIR /opt/ascus
COPY . .
RUN make setup .venv/has-examples && .venv/bin/pip install --no-cache-dir s3fs && rm -rf build
ENV PATH=/opt/ascus/.venv/bin:$PATH
# As process 1, msrun gets the SIGTERM that ends a container, and passes it on to its ranks.
ENTRYPOINT ["msrun", "--join=True", "--log_dir=/tmp/logs"]
