package text

import (
	"io"
	"os"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"
)

// A Screen is where text is shown, and to whom. The zero Screen is a pipe.
type Screen struct {
	Width  int // Zero if lines are never truncated.
	Colour bool
	Host   string // The reader's machine, whose name is left out.
	Home   string // The reader's folder, which is written ~.
	Now    time.Time
}

// ScreenOf describes an output of this process, at this moment.
func ScreenOf(w io.Writer) Screen {
	s := Screen{Now: time.Now()}
	s.Host, _ = os.Hostname() // If either is unknown, names and paths are shown in full.
	s.Home, _ = os.UserHomeDir()
	if file, ok := w.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		s.Width, _, _ = term.GetSize(int(file.Fd()))
		s.Colour = AllowsColour(os.Getenv)
	}
	return s
}

// CanRedraw reports whether a file is a terminal whose cursor can be moved.
func CanRedraw(file *os.File) bool {
	return term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

// AllowsColour reports whether the environment has nothing against colour.
func AllowsColour(getenv func(string) string) bool {
	return getenv("NO_COLOR") == "" && getenv("TERM") != "dumb"
}

// A Style is the parameters of an SGR sequence. The colours are the terminal's
// own, so that they suit its theme.
type Style string

// The styles.
const (
	Plain   Style = ""
	Bold    Style = "1"
	Faint   Style = "2"
	Reverse Style = "7"
	Red     Style = "31"
	Green   Style = "32"
	Yellow  Style = "33"
	Magenta Style = "35"
	Cyan    Style = "36"
	Urgent  Style = "1;33"
)

// A Span is some text in one style. Only Style.Of makes one, so it is clean.
type Span struct {
	text  string
	style Style
}

// A Line is spans, one after another.
type Line []Span

// Of is a line of some text, which may be an agent's.
func (s Style) Of(text string) Line {
	if text == "" {
		return nil
	}
	return Line{{Clean(text), s}}
}

// Join puts a faint separator between the parts that are not empty.
func Join(separator string, parts ...Line) (line Line) {
	for _, part := range parts {
		if len(line) > 0 && len(part) > 0 {
			line = append(line, Faint.Of(separator)...)
		}
		line = append(line, part...)
	}
	return line
}

// Spaces is a gap.
func Spaces(n int) Line { return Plain.Of(strings.Repeat(" ", max(n, 0))) }

// String is the line without its styles.
func (l Line) String() string {
	var out strings.Builder
	for _, span := range l {
		out.WriteString(span.text)
	}
	return out.String()
}

// Width is the number of columns that the line takes.
func (l Line) Width() (width int) {
	for _, span := range l {
		width += ansi.StringWidth(span.text)
	}
	return width
}

// Cut ends a line with … where it is wider than width, unless that is zero.
func (l Line) Cut(width int) (cut Line) {
	if width <= 0 || l.Width() <= width {
		return l
	}
	for _, span := range l {
		if ansi.StringWidth(span.text) >= width {
			return append(cut, Span{ansi.Truncate(span.text, width-1, "") + "…", span.style})
		}
		cut = append(cut, span)
		width -= ansi.StringWidth(span.text)
	}
	return cut
}

// Render is a line as the screen shows it.
func (s Screen) Render(line Line) string {
	var out strings.Builder
	for _, span := range line.Cut(s.Width) {
		showsStyle := span.style == Reverse || span.style != Plain && strings.TrimSpace(span.text) != ""
		if s.Colour && showsStyle {
			out.WriteString("\x1b[" + string(span.style) + "m" + span.text + "\x1b[m")
		} else {
			out.WriteString(span.text)
		}
	}
	return strings.TrimRight(out.String(), " ")
}

// Print writes lines.
func (s Screen) Print(w io.Writer, lines []Line) error {
	var out strings.Builder
	for _, line := range lines {
		out.WriteString(s.Render(line) + "\n")
	}
	_, err := io.WriteString(w, out.String())
	return err
}

// Wrap breaks text into lines that fit the screen. The first has a prefix, and
// the others are indented as far.
func (s Screen) Wrap(prefix Line, style Style, text string) (lines []Line) {
	text = Clean(text)
	if s.Width > 0 {
		text = ansi.Wrap(text, max(s.Width-prefix.Width(), 10), "")
	}
	for part := range strings.SplitSeq(text, "\n") {
		lines = append(lines, Join("", prefix, style.Of(part)))
		prefix = Spaces(prefix.Width())
	}
	return lines
}

// Flow fills lines with parts, and breaks only between them.
func (s Screen) Flow(parts ...Line) []Line { return s.fill(" · ", parts) }

func (s Screen) fill(separator string, parts []Line) []Line {
	lines := []Line{nil}
	for _, part := range parts {
		last := &lines[len(lines)-1]
		longer := Join(separator, *last, part)
		mustJoin := s.Width == 0 || len(*last) == 0 || len(part) == 0
		if mustJoin || longer.Width() <= s.Width {
			*last = longer
		} else {
			lines = append(lines, part)
		}
	}
	return lines
}

// Tilde shortens a path in the reader's home.
func (s Screen) Tilde(path string) string {
	home := strings.TrimRight(s.Home, `/\`)
	if rest, ok := strings.CutPrefix(path, home); ok && home != "" && (rest == "" || os.IsPathSeparator(rest[0])) {
		return "~" + rest
	}
	return path
}

// Moment prints a time in the reader's zone, with its date unless that is today's.
func (s Screen) Moment(t time.Time) string {
	t = t.In(s.Now.Location())
	if t.Format(time.DateOnly) == s.Now.Format(time.DateOnly) {
		return t.Format(time.TimeOnly)
	}
	return t.Format(time.DateTime)
}

// Paragraphs puts an empty line between those that have any lines.
func Paragraphs(paragraphs ...[]Line) (lines []Line) {
	for _, paragraph := range paragraphs {
		if len(lines) > 0 && len(paragraph) > 0 {
			lines = append(lines, nil)
		}
		lines = append(lines, paragraph...)
	}
	return lines
}
