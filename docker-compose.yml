# For development: no tokens, a known password, and ports on loopback only.
name: daifuku

services:
  postgres:
    image: postgres:15
    environment:
      POSTGRES_USER: daifuku
      POSTGRES_PASSWORD: daifuku
    ports: ["127.0.0.1:5432:5432"]
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: ["CMD", "pg_isready", "-h", "127.0.0.1", "-U", "daifuku"]
      interval: 2s
      retries: 30

  datastore:
    image: google/cloud-sdk:emulators
    # Java runs directly, so that it gets the SIGTERM on which the emulator saves its data.
    command:
      - bash
      - -ec
      - |
        sdk=$$(dirname "$$(readlink -f "$$(command -v gcloud)")")/..
        set -- java -cp "$$sdk/platform/cloud-datastore-emulator/CloudDatastore.jar" com.google.cloud.datastore.emulator.CloudDatastore
        [ -d /data/project ] || "$$@" create /data/project
        exec "$$@" start --host=0.0.0.0 --port=8081 --store_on_disk=true --firestore_in_datastore_mode /data/project
    ports: ["127.0.0.1:8081:8081"]
    volumes: ["datastore:/data"]
    healthcheck:
      test: ["CMD", "bash", "-c", "exec 3<>/dev/tcp/127.0.0.1/8081"]
      interval: 2s
      retries: 30

  daifuku:
    build: .
    environment:
      DATASTORE_EMULATOR_HOST: datastore:8081
      DAIFUKU_STORE: datastore://daifuku
      DAIFUKU_WAREHOUSE: postgres://daifuku:daifuku@postgres/daifuku?sslmode=disable
      DAIFUKU_ALLOW_ANONYMOUS: "true"
      DAIFUKU_ALLOW_HOST: daifuku
    ports: ["127.0.0.1:7070:7070"]
    depends_on:
      postgres: {condition: service_healthy}
      datastore: {condition: service_healthy}
    healthcheck:
      test: ["CMD", "wget", "-qO-", "http://127.0.0.1:7070/ready"]
      interval: 5s
      retries: 12

volumes:
  postgres:
  datastore:
