package page

import (
	"fmt"
	"strings"
	"testing"
)

// outline writes nodes as tag(children), with a link's address in square brackets.
func outline(nodes []Node) string {
	var b strings.Builder
	for _, n := range nodes {
		b.WriteString(n.Text + n.Tag)
		if n.Href != "" {
			fmt.Fprintf(&b, "[%s]", n.Href)
		}
		if n.Start != 0 {
			fmt.Fprintf(&b, "[%d]", n.Start)
		}
		if n.Tag != "" {
			fmt.Fprintf(&b, "(%s)", outline(n.Children))
		}
	}
	return b.String()
}

func TestMarkdown(t *testing.T) {
	for source, want := range map[string]string{
		"":                               "",
		"# Plan\n*a* **b** ~~c~~\nd":     "h3(Plan)p(em(a) strong(b) del(c)\nd)",
		"3. one\n4. two":                 "ol[3](li(span(one))li(span(two)))",
		"- [x] done\n- [ ] not":          "ul(li(span(☑ done))li(span(☐ not)))",
		"a|b\n-|-\n1|2":                  "table(tr(th(a)th(b))tr(td(1)td(2)))",
		"```go\na < b &amp;\n```":        "pre(a < b &amp;\n)",
		"`\\* &lt;` \\* &lt; \\&lt;":     "p(code(\\* &lt;) * < &lt;)",
		"> said\n\n---":                  "blockquote(p(said))hr()",
		"<script>\nalert(1)\n</script>":  "p(<script>\nalert(1)\n</script>)",
		"a <img src=x> b":                "p(a <img src=x> b)",
		"[a](https://example.com/?b=1)":  "p(a[https://example.com/?b=1](a))",
		"see www.example.com":            "p(see a[http://www.example.com](www.example.com))",
		"![plot](https://example.com/p)": "p(a[https://example.com/p]([image] plot))",
		"![plot](data:image/png,x)":      "p(span([image] plot))",
		"[a](JavaScript:alert(1))":       "p(span(a))",
		"[a](java&#9;script:alert(1))":   "p(span(a))",
		"<javascript:alert(1)>":          "p(span(javascript:alert(1)))",
		"[a](/api/v1/trace)":             "p(span(a))",
		"[a](//example.com)":             "p(span(a))",
		"[a](http:/runs)":                "p(span(a))",
	} {
		got := outline(Markdown(source))
		if got != want {
			t.Errorf("%q gives %q, want %q", source, got, want)
		}
	}
}

func TestMarkdownThatIsDeepOrLongKeepsItsText(t *testing.T) {
	deep := outline(Markdown(strings.Repeat("> ", 500) + "bottom"))
	if strings.Count(deep, "(") != maxMarkdownDepth || !strings.Contains(deep, "bottom") {
		t.Errorf("deep quotes give %s", deep)
	}
	long := strings.Repeat("*a* ", maxMarkdownBytes)
	if outline(Markdown(long)) != "p("+long+")" {
		t.Error("a long text is not kept as it is")
	}
}
