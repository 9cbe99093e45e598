package text

import (
	"io"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/hmz/hmz/internal/api/report"
)

// Hits prints what a search found.
func Hits(w io.Writer, hits *report.Hits) error {
	s := ScreenOf(w)
	if len(hits.Hits) == 0 {
		return s.Print(w, []Line{Plain.Of("Nothing matches.")})
	}
	var out strings.Builder
	for i, hit := range hits.Hits {
		if i > 0 {
			out.WriteByte('\n')
		}
		what := Plain.Of(strings.TrimSpace(hit.Name + " " + strings.ReplaceAll(hit.Kind, "_", " ")))
		where := Plain.Of(s.Tilde(hit.Workspace))
		heading := Join(" · ", Cyan.Of(s.Moment(hit.Time)), what, Plain.Of(hit.Agent), where, Bold.Of(hit.Title))
		out.WriteString(s.Render(heading) + "\n")
		out.WriteString(s.Render(s.snippet(&hit)) + "\n")
		out.WriteString(s.unbounded().Render(slices.Concat(Spaces(gap), Faint.Of(hit.Show))) + "\n")
	}
	_, err := io.WriteString(w, out.String())
	return err
}

// snippet gives up what comes before the match, if that would push it off the screen.
func (s Screen) snippet(hit *report.Hit) Line {
	before := Clean(hit.Before)
	excess := ansi.StringWidth(before) - s.Width/3
	if s.Width > 0 && excess > 0 {
		before = ansi.TruncateLeft(before, excess+1, "…")
	}
	return slices.Concat(Spaces(gap), Plain.Of(before), Urgent.Of(hit.Match), Plain.Of(hit.After))
}
