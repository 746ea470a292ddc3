package importer

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// input is a file that can be read more than once, since a row at its end may settle how one at its start is meant.
type input struct {
	file        *os.File
	start, size int64
	// spooled means that file is a temporary copy of a stream.
	spooled, gzipped bool
	// extension is in lower case, and is the one before any .gz.
	extension string
	encoding  encoding.Encoding
	progress  io.Writer
	// head is the start of the text. bareReturns means that its lines end in carriage returns.
	head        []byte
	bareReturns bool
}

// headBytes is how much of a file is searched for its format and its header.
const headBytes = 256 << 10

func (im *Importer) open(file File) (*input, error) {
	in := &input{
		extension: filepath.Ext(strings.TrimSuffix(strings.ToLower(file.Name), ".gz")),
		encoding:  cmp.Or(im.Encoding, encoding.Nop), progress: cmp.Or(im.Progress, io.Discard),
	}
	err := in.hold(file.Content)
	if in.gzipped = err == nil && in.startsWith("\x1f\x8b"); in.gzipped {
		err = in.checkUnpacking()
	}
	if err != nil {
		return nil, errors.Join(err, in.close())
	}
	return in, nil
}

func (in *input) hold(content io.Reader) (err error) {
	if file, isFile := content.(*os.File); isFile {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			in.start, err = file.Seek(0, io.SeekCurrent)
			in.file, in.size = file, info.Size()-in.start
			return err
		}
	}
	if in.file, err = os.CreateTemp("", "daifuku-import-"); err != nil {
		return err
	}
	in.spooled = true
	in.size, err = io.Copy(in.file, content)
	return err
}

func (in *input) close() error {
	if !in.spooled {
		return nil
	}
	return errors.Join(in.file.Close(), os.Remove(in.file.Name()))
}

func (in *input) stored() io.Reader { return io.NewSectionReader(in.file, in.start, in.size) }

func (in *input) startsWith(magic string) bool {
	start, _ := io.ReadAll(io.LimitReader(in.stored(), int64(len(magic)))) // a later read reports it
	return string(start) == magic
}

// unpackLimit is far above what real tables shrink by.
func (in *input) unpackLimit() int64 { return 64<<20 + 200*in.size }

func (in *input) errUnpacksTooFar() error {
	return fmt.Errorf("it unpacks to over %d bytes, which is the limit for its size; if that is meant, unpack it or save it as CSV first", in.unpackLimit())
}

// checkUnpacking reads a gzipped file through, since its checksum comes last, when damaged rows would already be in.
func (in *input) checkUnpacking() error {
	unpacked, err := gzip.NewReader(in.stored())
	if err == nil {
		if _, err = io.CopyN(io.Discard, unpacked, in.unpackLimit()+1); err == nil {
			return in.errUnpacksTooFar()
		} else if errors.Is(err, io.EOF) {
			return nil
		}
	}
	return fmt.Errorf("it is gzipped, and damaged or cut short: %w", err)
}

// pass says whether a reading of the file is the one that imports it, which shows as progress.
type pass bool

const looking, importing pass = false, true

// text reads the file from its start, as UTF-8.
func (in *input) text(p pass) io.Reader {
	r := in.stored()
	if p == importing {
		r = io.TeeReader(r, in.progress)
	}
	if r = bufio.NewReaderSize(r, 64<<10); in.gzipped {
		unpacked, err := gzip.NewReader(r)
		if err != nil {
			return failing{err}
		}
		r = unpacked
	}
	if r = transform.NewReader(r, unicode.BOMOverride(in.encoding.NewDecoder())); in.bareReturns {
		return lineFeeds{r}
	}
	return r
}

func (in *input) readHead() (err error) {
	in.head, err = io.ReadAll(io.LimitReader(in.text(looking), headBytes))
	if in.bareReturns = !bytes.ContainsRune(in.head, '\n') && bytes.ContainsRune(in.head, '\r'); in.bareReturns {
		in.head = bytes.ReplaceAll(in.head, []byte("\r"), []byte("\n"))
	}
	return err
}

type failing struct{ err error }

func (f failing) Read([]byte) (int, error) { return 0, f.err }

// lineFeeds reads each carriage return as a line feed.
type lineFeeds struct{ io.Reader }

func (l lineFeeds) Read(p []byte) (int, error) {
	n, err := l.Reader.Read(p)
	for i, c := range p[:n] {
		if c == '\r' {
			p[i] = '\n'
		}
	}
	return n, err
}
