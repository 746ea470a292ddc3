version: 2

builds:
  - main: ./cmd/daifuku
    binary: daifuku
    env: [CGO_ENABLED=0]
    goos: [linux, darwin]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.version=v{{ .Version }} -X main.commit={{ .FullCommit }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    files: [LICENSE, README.md, index.yaml, docs/*.md, docs/*.svg, docs/*.png, docs/*.yml, docs/guides/*]

checksum:
  name_template: checksums.txt

release:
  draft: true
