# From the root of the repository:
#   docker build -f docker/Dockerfile -t lowrank .
#   docker build -f docker/Dockerfile -t lowrank-bench --target bench .

FROM golang:1.26-bookworm AS source
WORKDIR /src
COPY Makefile go.mod go.sum ./
COPY scripts scripts
RUN make openblas && go mod download
COPY . .

FROM source AS bench
COPY --from=mambaorg/micromamba:2 /bin/micromamba /usr/local/bin/
RUN make build bench-setup
ENTRYPOINT ["make", "bench"]

FROM source AS static
RUN make dist TARGETS=openblas && \
    mkdir -p /image/data && mkdir -m 1777 /image/tmp && \
    tar -xzf dist/*.tar.gz -C /image --strip-components 1

FROM scratch
COPY --from=static /image /
USER 65532:65532
WORKDIR /data
ENTRYPOINT ["/lowrank"]
