package operator

import (
	"context"
	"log/slog"
	"slices"
)

// Lazy makes a handler format a logger's attributes only when a line is written. Each
// pass gets a logger with attributes of its own, and an idle pass writes nothing.
func Lazy(handler slog.Handler) slog.Handler { return lazyHandler{Handler: handler} }

type lazyHandler struct {
	slog.Handler

	attrs []slog.Attr
}

func (h lazyHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return lazyHandler{h.Handler, slices.Concat(h.attrs, attrs)}
}

func (h lazyHandler) WithGroup(name string) slog.Handler {
	return Lazy(h.Handler.WithAttrs(h.attrs).WithGroup(name))
}

func (h lazyHandler) Handle(ctx context.Context, record slog.Record) error {
	return h.Handler.WithAttrs(h.attrs).Handle(ctx, record)
}
