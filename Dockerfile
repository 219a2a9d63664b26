# docker buildx build --platform linux/amd64,linux/arm64 --build-arg VERSION=v1.0.0 .
ARG BUILD_IMAGE=docker.io/library/golang:1.26
# The base needs only CA certificates.
ARG BASE_IMAGE=gcr.io/distroless/static-debian12:nonroot

FROM --platform=$BUILDPLATFORM $BUILD_IMAGE AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS
ARG TARGETARCH
ARG VERSION=dev
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH \
    go build -trimpath -buildvcs=false -ldflags="-s -w -X main.version=$VERSION" -o /imagetrack ./cmd/imagetrack

# Left to itself, buildah 1.28 would keep the platform of the stage above.
FROM --platform=$TARGETPLATFORM $BASE_IMAGE
ARG VERSION=dev
LABEL org.opencontainers.image.title=imagetrack \
      org.opencontainers.image.licenses=Apache-2.0 \
      org.opencontainers.image.version=$VERSION
COPY --from=build /imagetrack /imagetrack
USER 65532:65532
ENTRYPOINT ["/imagetrack"]
