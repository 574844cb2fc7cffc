# One image for every role. Build it from the repository's root.
FROM rust:1.95-trixie AS build
WORKDIR /source
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry \
    --mount=type=cache,target=/source/target \
    cargo build --release --locked -p plumbline && cp target/release/plumbline /plumbline

FROM debian:trixie-slim
# curl is for the health check, and tini reaps what a killed git leaves behind.
# Debian keeps only a package's newest version, so a pinned one would soon not build.
# A new volume takes its owner from the folder that it covers.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates curl git tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --no-log-init --uid 10001 --user-group --home-dir /var/lib/plumbline plumbline \
    && install -d -o plumbline -g plumbline -m 0700 /var/lib/plumbline \
        /secrets/master /secrets/owner /secrets/web /secrets/ingest /secrets/worker
COPY --from=build /plumbline /usr/local/bin/plumbline
COPY LICENSE /usr/share/doc/plumbline/LICENSE
USER 10001
EXPOSE 8080
HEALTHCHECK --interval=10s --timeout=3s --start-period=30s \
    CMD ["curl", "--fail", "--silent", "http://127.0.0.1:8080/readyz"]
ENTRYPOINT ["tini", "--", "plumbline"]
