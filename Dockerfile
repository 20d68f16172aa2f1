# An image of lbsim serve: see docs/install.md.
FROM scratch AS base
# This also makes /work, which is the only folder that lbsim writes to.
COPY --chown=65532:65532 LICENSE /work/
USER 65532:65532
EXPOSE 4566 3128
# A published port reaches only what listens on the container's own interface.
ENTRYPOINT ["/lbsim", "serve", "--listen", "0.0.0.0:4566", "--proxy", "0.0.0.0:3128", "--dir", "/work/clients"]
CMD ["--cloud", "aws"]

# --target prebuilt takes a static lbsim from the context, such as an unpacked archive, and pulls nothing.
# Docker's older builder runs every stage above its target: hence the order, and a pattern that may match nothing.
FROM base AS prebuilt
COPY LICENSE lbsi[m] /

FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -gcflags=all=-dwarf=false -ldflags='-s -w' -o /out/lbsim ./cmd/lbsim

FROM base
COPY --from=build /out/lbsim /lbsim
