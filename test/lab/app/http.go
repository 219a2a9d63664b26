package main

import (
	"bytes"
	"fmt"
	"log"
	"os"
	"sync/atomic"
	"syscall"
)

var served, failed atomic.Int64

// answer serves one HTTP request: counters at /metrics, and elsewhere 200, or 500 under FAIL_REQUESTS.
func answer(conn int) {
	defer syscall.Close(conn)
	request := make([]byte, 4096)
	if n, _ := syscall.Read(conn, request); n <= 0 {
		return // A readiness probe sends nothing.
	}
	status, body := "200 OK", "hello\n"
	switch {
	case bytes.HasPrefix(request, []byte("GET /metrics")):
		body = fmt.Sprintf("http_requests_total{code=\"200\"} %d\nhttp_requests_total{code=\"500\"} %d\n", served.Load(), failed.Load())
	case os.Getenv("FAIL_REQUESTS") != "":
		failed.Add(1)
		status, body = "500 Internal Server Error", "\x1b[31mthe database is on fire\n"
	default:
		served.Add(1)
	}
	_, _ = syscall.Write(conn, fmt.Appendf(nil, "HTTP/1.0 %s\r\nContent-Type: text/plain; version=0.0.4\r\n\r\n%s", status, body))
}

// smoke is a smoke test: it asks the pod that imagetrack names, prints the answer, and fails unless that is 200.
func smoke() {
	pod := syscall.SockaddrInet4{Port: 8080}
	if _, err := fmt.Sscanf(os.Getenv("IMAGETRACK_POD_IP"), "%d.%d.%d.%d", &pod.Addr[0], &pod.Addr[1],
		&pod.Addr[2], &pod.Addr[3]); err != nil {
		log.Fatal("IMAGETRACK_POD_IP: ", err)
	}
	conn, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM, 0)
	if err == nil {
		err = syscall.Connect(conn, &pod)
	}
	if err != nil {
		log.Fatal(err)
	}
	_, _ = syscall.Write(conn, []byte("GET / HTTP/1.0\r\n\r\n"))
	reply := make([]byte, 4096)
	n, _ := syscall.Read(conn, reply)
	fmt.Printf("testing %s\n%s", os.Getenv("IMAGETRACK_DIGEST"), reply[:max(n, 0)])
	if !bytes.HasPrefix(reply, []byte("HTTP/1.0 200")) {
		os.Exit(3)
	}
}
