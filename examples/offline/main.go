// Offline serves a page on which the weekly report is edited with or without a network. It passes the
// page's calls on to a server that was started with --schema examples/weekly/weekly.daifuku.
package main

import (
	"embed"
	"flag"
	"fmt"
	"io/fs"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"time"

	"github.com/daifuku-ledger/daifuku/client/browser"
	"github.com/daifuku-ledger/daifuku/examples/internal/connect"
)

//go:embed web
var files embed.FS

func main() {
	listen := flag.String("listen", "127.0.0.1:8080", "the address to serve the page on")
	flag.Parse()
	log.Fatal(serve(*listen))
}

func serve(address string) error {
	server, err := url.Parse(connect.URL())
	if err != nil {
		return err
	}
	web, err := fs.Sub(files, "web")
	if err != nil {
		return err
	}
	mux := http.NewServeMux()
	mux.Handle("/", http.FileServerFS(web))
	mux.Handle("/v1/", httputil.NewSingleHostReverseProxy(server))
	mux.Handle("/daifuku/", http.StripPrefix("/daifuku/", http.FileServerFS(browser.Files)))
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	fmt.Printf("open http://%s\n", listener.Addr())
	return (&http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second}).Serve(listener)
}
