FROM golang:1.26-alpine AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -o /daifuku ./cmd/daifuku

FROM alpine:3.22
RUN adduser -D -u 10001 daifuku && install -d -o daifuku /data
COPY --from=build /daifuku /usr/local/bin/daifuku
USER 10001
WORKDIR /data
# serve refuses this address until it is given tokens, or --allow-anonymous.
ENV DAIFUKU_LISTEN=0.0.0.0:7070
EXPOSE 7070
ENTRYPOINT ["daifuku"]
CMD ["serve"]
