package faults

import (
	"io"
	"net"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// relay stands in front of sshd, where a Tap cannot.
type relay struct {
	address, server string
	// handle replaces forward while it is set.
	handle atomic.Pointer[func(client net.Conn)]
}

func startRelay(t *testing.T, server string) *relay {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	r := &relay{address: listener.Addr().String(), server: server}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go r.serve(client)
		}
	}()
	return r
}

func (r *relay) serve(client net.Conn) {
	defer client.Close()
	if handle := r.handle.Load(); handle != nil {
		(*handle)(client)
		return
	}
	r.forward(client, 1<<40)
}

// forward connects a client to sshd, until sshd has sent so many bytes.
func (r *relay) forward(client net.Conn, bytes int64) {
	server, err := net.Dial("tcp", r.server)
	if err != nil {
		return
	}
	defer server.Close()
	go func() {
		_, _ = io.Copy(server, client)
		_ = server.Close()
	}()
	_, _ = io.CopyN(client, server, bytes)
}

type sshMisbehaviour func(o outage, r *relay, client net.Conn)

func sshHangs(o outage, _ *relay, client net.Conn) {
	gone := make(chan struct{})
	go func() {
		_, _ = io.Copy(io.Discard, client)
		close(gone)
	}()
	select {
	case <-gone:
	case <-o.release():
	}
}

func sshResets(_ outage, _ *relay, client net.Conn) {
	if tcp, ok := client.(*net.TCPConn); ok {
		_ = tcp.SetLinger(0)
	}
}

func sshGarbles(o outage, r *relay, client net.Conn) {
	r.forward(client, int64(len(o.noise)%100))
	_, _ = client.Write(o.noise)
}

// sshCutsOff breaks off late in the handshake, or in the Git protocol after it.
func sshCutsOff(o outage, r *relay, client net.Conn) { r.forward(client, 1500+int64(len(o.noise)/2)) }

func sshFault(misbehave sshMisbehaviour) fault {
	return func(w *world) {
		o, struck := w.newOutage(), make(chan struct{})
		strike := sync.OnceFunc(func() { close(struck) })
		w.sshRelay.handle.Store(new(func(client net.Conn) {
			strike()
			misbehave(o, w.sshRelay, client)
		}))
		w.moveTags(overSSH, web)
		w.await("a connection to the broken server", struck)
		w.linger(time.Second)
		w.sshRelay.handle.Store(nil)
		close(o.over)
	}
}
