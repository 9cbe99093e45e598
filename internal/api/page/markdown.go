package page

import (
	"bufio"
	"cmp"
	"fmt"
	"html"
	"net/url"
	"slices"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	gfm "github.com/yuin/goldmark/extension/ast"
	markup "github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/text"
)

// A Node is a piece of Markdown: an element with children, or a text if it has no Tag.
// Tags come from this file alone, so that nothing an agent writes can name one.
type Node struct {
	Tag      string `json:"tag,omitempty"`
	Text     string `json:"text,omitempty"`
	Href     string `json:"href,omitempty"`  // Of a link. It is http, https or mailto.
	Title    string `json:"title,omitempty"` // Where a link leads, also if it cannot be followed.
	Start    int    `json:"start,omitempty"` // Of a numbered list.
	Children []Node `json:"children,omitempty"`
}

const (
	// maxMarkdownBytes is the longest text that is parsed, since some inputs take the parser quadratic time.
	maxMarkdownBytes = 64 << 10
	// maxMarkdownDepth is how deep elements nest. What lies deeper is shown as its text.
	maxMarkdownDepth = 24
)

var markdownParser = goldmark.New(goldmark.WithExtensions(extension.GFM)).Parser()

// plainTags are the elements that have nothing but children.
var plainTags = map[ast.NodeKind]string{
	ast.KindParagraph:     "p",
	ast.KindTextBlock:     "span",
	ast.KindBlockquote:    "blockquote",
	ast.KindListItem:      "li",
	ast.KindThematicBreak: "hr",
	ast.KindCodeSpan:      "code",
	gfm.KindStrikethrough: "del",
	gfm.KindTable:         "table",
	gfm.KindTableHeader:   "tr",
	gfm.KindTableRow:      "tr",
}

// Markdown parses what an agent wrote. HTML stays text, and an image becomes a link to it.
func Markdown(source string) []Node {
	if len(source) > maxMarkdownBytes {
		return []Node{element("p", Node{Text: source})}
	}
	d := document(source)
	return d.children(markdownParser.Parse(text.NewReader(d)), 0)
}

// A document is the source that the parser's nodes point into.
type document []byte

func element(tag string, children ...Node) Node { return Node{Tag: tag, Children: children} }

func (d document) children(parent ast.Node, depth int) []Node {
	var nodes []Node
	for child := parent.FirstChild(); child != nil; child = child.NextSibling() {
		if depth >= maxMarkdownDepth && child.HasChildren() {
			nodes = append(nodes, d.children(child, depth)...)
		} else {
			nodes = append(nodes, d.node(child, depth))
		}
	}
	return nodes
}

func (d document) node(n ast.Node, depth int) Node {
	children := d.children(n, depth+1)
	switch n := n.(type) {
	case *ast.Text:
		return Node{Text: d.text(n)}
	case *ast.String:
		return Node{Text: string(n.Value)}
	case *ast.RawHTML:
		return Node{Text: string(n.Segments.Value(d))}
	case *ast.HTMLBlock:
		source := string(n.Lines().Value(d))
		if n.HasClosure() {
			source += string(n.ClosureLine.Value(d))
		}
		return element("p", Node{Text: strings.TrimRight(source, "\n")})
	case *ast.CodeBlock, *ast.FencedCodeBlock:
		return element("pre", Node{Text: string(n.Lines().Value(d))})
	case *ast.Heading:
		return element(fmt.Sprint("h", min(n.Level+2, 6)), children...) // Below the page's own headings.
	case *ast.Emphasis:
		if n.Level == 1 {
			return element("em", children...)
		}
		return element("strong", children...)
	case *ast.List:
		if n.IsOrdered() {
			return Node{Tag: "ol", Start: n.Start, Children: children}
		}
		return element("ul", children...)
	case *ast.Link:
		return link(unescape(n.Destination), children)
	case *ast.Image:
		return link(unescape(n.Destination), slices.Concat([]Node{{Text: "[image] "}}, children))
	case *ast.AutoLink:
		return link(string(n.URL(d)), []Node{{Text: string(n.Label(d))}})
	case *gfm.TaskCheckBox:
		if n.IsChecked {
			return Node{Text: "☑ "}
		}
		return Node{Text: "☐ "}
	case *gfm.TableCell:
		if n.Parent().Kind() == gfm.KindTableHeader {
			return element("th", children...)
		}
		return element("td", children...)
	}
	return element(cmp.Or(plainTags[n.Kind()], "span"), children...)
}

// text keeps the ends of lines, as a terminal shows them.
func (d document) text(n *ast.Text) string {
	value := string(n.Value(d))
	if !n.IsRaw() {
		value = unescape(n.Value(d))
	}
	if n.SoftLineBreak() || n.HardLineBreak() {
		value += "\n"
	}
	return value
}

// unescape resolves backslashes and entities. The parser does both in one pass only when it writes HTML.
func unescape(source []byte) string {
	var escaped strings.Builder
	out := bufio.NewWriterSize(&escaped, len(source)+1)
	markup.DefaultWriter.Write(out, source)
	_ = out.Flush() // A Builder never fails.
	return html.UnescapeString(escaped.String())
}

// link can be followed only to the web or to a mail program. A path would lead into hmz's own server.
func link(destination string, children []Node) Node {
	parsed, err := url.Parse(destination)
	if err != nil {
		return Node{Tag: "span", Title: destination, Children: children}
	}
	isWeb := (parsed.Scheme == "http" || parsed.Scheme == "https") && parsed.Host != ""
	if !isWeb && parsed.Scheme != "mailto" {
		return Node{Tag: "span", Title: destination, Children: children}
	}
	return Node{Tag: "a", Href: parsed.String(), Title: destination, Children: children}
}
