FROM golang:1.26-alpine AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
# For daifuku version: --build-arg COMMIT=$(git rev-parse HEAD)
ARG COMMIT
RUN CGO_ENABLED=0 go build -trimpath -ldflags "-X main.commit=$COMMIT" -o /daifuku ./cmd/daifuku

FROM alpine:3.22
RUN adduser -D -u 10001 daifuku && install -d -o daifuku /data
COPY --from=build /daifuku /usr/local/bin/daifuku
USER 10001
WORKDIR /data
# serve listens on $PORT, which Cloud Run replaces. It needs tokens for that, or --allow-anonymous.
ENV PORT=7070
EXPOSE 7070
ENTRYPOINT ["daifuku"]
CMD ["serve"]
