# One image for every service of docker-compose.yml, with the Nginx and Redis that the tests run on.

FROM golang:1.26-bookworm AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags=-s -o /tideweir ./daemon/cmd/tideweir

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates curl redis-server \
        nginx libnginx-mod-http-lua lua-cjson lua-nginx-redis lua-nginx-string \
    && rm -rf /var/lib/apt/lists/*
# A new volume takes the owner of the folder that it is mounted on.
RUN useradd --uid 7780 --user-group --no-create-home --shell /usr/sbin/nologin tideweir \
    && install -d -o tideweir -g tideweir -m 700 /var/lib/tideweir /var/lib/tideweir-redis /run/tideweir /etc/tideweir \
        /etc/nginx/tideweir /etc/nginx/tideweir/state
COPY --from=build /tideweir /usr/bin/tideweir
COPY scripts/container/ /usr/lib/tideweir/
COPY nginx/container/nginx.conf daemon/demo/policy.yaml /usr/share/tideweir/
ENV TIDEWEIR_DATA_DIR=/var/lib/tideweir
USER tideweir
CMD ["tideweir", "serve"]
