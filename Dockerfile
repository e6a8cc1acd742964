FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH VERSION
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH \
    go build -trimpath -ldflags "-s -w -X pinflow/cli.release=$VERSION" -o /out/pinflow ./cmd/pinflow && \
    mkdir -p /out/folders/data /out/folders/tmp && chmod 700 /out/folders/data

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /out/pinflow /usr/bin/pinflow
COPY --from=build --chown=65532:65532 /out/folders/ /
USER 65532:65532
ENV PINFLOW_DATA=/data PINFLOW_LISTEN=:8420
VOLUME /data
EXPOSE 8420
ENTRYPOINT ["/usr/bin/pinflow"]
CMD ["serve"]
