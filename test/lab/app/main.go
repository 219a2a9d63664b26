// Command app is the program in the lab's runnable images. It listens on port
// 8080, unless NEVER_READY is set, until it is told to stop or CRASH_AFTER has
// passed. With the argument smoke it tests another pod instead.
//
// It uses sockets directly: without package net it is small, and static even
// when built with the same flags, and so the same cache, as everything else.
package main

import (
	"log"
	"os"
	"os/signal"
	"syscall"
	"time"
)

func main() {
	if len(os.Args) > 1 && os.Args[1] == "smoke" {
		smoke()
		return
	}
	if lifetime, err := time.ParseDuration(os.Getenv("CRASH_AFTER")); err == nil {
		if lifetime == 0 {
			log.Fatal("crashing at once")
		}
		time.AfterFunc(lifetime, func() { log.Fatalf("crashing after %s", lifetime) })
	}
	if os.Getenv("NEVER_READY") == "" {
		go func() { log.Fatal(listen()) }()
	}
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, syscall.SIGTERM, os.Interrupt)
	<-stop
}

func listen() error {
	socket, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM, 0)
	if err != nil {
		return err
	}
	if err := syscall.SetsockoptInt(socket, syscall.SOL_SOCKET, syscall.SO_REUSEADDR, 1); err != nil {
		return err
	}
	if err := syscall.Bind(socket, &syscall.SockaddrInet4{Port: 8080}); err != nil {
		return err
	}
	if err := syscall.Listen(socket, syscall.SOMAXCONN); err != nil {
		return err
	}
	for {
		if conn, _, err := syscall.Accept(socket); err == nil {
			go answer(conn)
		}
	}
}
