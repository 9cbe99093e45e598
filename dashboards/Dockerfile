# From the repository's root: docker build -f dashboards/Dockerfile -t hmz .
FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags "-s -w" -o /hmz ./cmd/hmz

FROM alpine:3.22
RUN apk add --no-cache tzdata && adduser -D -u 10001 hmz && install -d -o hmz -m 0700 /data
COPY --from=build /hmz /usr/local/bin/hmz
USER 10001
# On these addresses hmz starts only if HMZ_TOKEN is set.
ENV HMZ_HOME=/data HMZ_HTTP=0.0.0.0:4318 HMZ_GRPC=0.0.0.0:4317
VOLUME /data
EXPOSE 4317 4318
ENTRYPOINT ["hmz"]
CMD ["serve"]
