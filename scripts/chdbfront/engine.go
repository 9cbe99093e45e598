package main

import (
	"errors"
	"runtime"
	"slices"
	"unsafe"

	"github.com/ebitengine/purego"
)

// An engine is libchdb's C interface, and the arguments that start it.
type engine struct {
	arguments []string

	connect       func(count int32, arguments **byte) *uintptr
	disconnect    func(handle *uintptr)
	handleSignals func(on int32)
	query         func(session uintptr, sql string, sqlSize int, format string, formatSize int) uintptr
	buffer        func(result uintptr) *byte
	length        func(result uintptr) int
	failure       func(result uintptr) string
	free          func(result uintptr)
	beginInsert   func(session uintptr, sql, format string) uintptr
	insertFailure func(insert uintptr) string
	appendData    func(insert uintptr, data *byte, size int) int32
	endInsert     func(insert uintptr) uintptr
	freeInsert    func(insert uintptr)
}

func load(library, folder string) (*engine, error) {
	handle, err := purego.Dlopen(library, purego.RTLD_NOW|purego.RTLD_GLOBAL)
	if err != nil {
		return nil, err
	}
	e := &engine{arguments: []string{"clickhouse", "--path=" + folder}}
	for name, function := range map[string]any{
		"connect":                     &e.connect,
		"close_conn":                  &e.disconnect,
		"set_signal_handlers_enabled": &e.handleSignals,
		"query_n":                     &e.query,
		"result_buffer":               &e.buffer,
		"result_length":               &e.length,
		"result_error":                &e.failure,
		"destroy_query_result":        &e.free,
		"stream_insert":               &e.beginInsert,
		"stream_insert_error":         &e.insertFailure,
		"stream_append":               &e.appendData,
		"stream_done":                 &e.endInsert,
		"destroy_insert_stream":       &e.freeInsert,
	} {
		purego.RegisterLibFunc(function, handle, "chdb_"+name)
	}
	e.handleSignals(0) // They are the Go runtime's.
	_, err = e.open()  // The engine runs while any session is open.
	return e, err
}

// A session has its own settings.
type session struct {
	*engine
	handle *uintptr
}

func (e *engine) open() (session, error) {
	var arguments []*byte
	for _, argument := range e.arguments {
		arguments = append(arguments, unsafe.StringData(argument+"\x00"))
	}
	defer runtime.KeepAlive(arguments)
	if handle := e.connect(int32(len(arguments)), &arguments[0]); handle != nil {
		return session{e, handle}, nil
	}
	return session{}, errors.New("cannot start the engine")
}

func (s session) close() { s.disconnect(s.handle) }

func (s session) run(sql, format string) ([]byte, error) {
	return s.take(s.query(*s.handle, sql, len(sql), format, len(format)))
}

func (s session) insert(sql string, native []byte) ([]byte, error) {
	insert := s.beginInsert(*s.handle, sql, "Native")
	defer s.freeInsert(insert)
	if message := s.insertFailure(insert); message != "" {
		return nil, errors.New(message)
	}
	s.appendData(insert, &native[0], len(native)) // A failure shows at the end.
	return s.take(s.endInsert(insert))
}

func (s session) take(result uintptr) ([]byte, error) {
	defer s.free(result)
	if message := s.failure(result); message != "" {
		return nil, errors.New(message)
	}
	return slices.Clone(unsafe.Slice(s.buffer(result), s.length(result))), nil
}
