package frameworks

import (
	"strings"

	"github.com/goccy/go-json"

	"github.com/hmz/hmz/collector/internal/otlp"
	"github.com/hmz/hmz/collector/internal/producer/genai"
)

// A block is a part of a message in the GenAI conventions.
type block struct {
	Type    string `json:"type"`
	Content string `json:"content"`
}

// A flattening is how a framework spreads the blocks of an answer over numbered keys, such as
// gen_ai.completion.1.content. The key of a block's text and that of its kind differ in their ends.
type flattening struct {
	prefix string
	kindOf map[string]string // By the end of a text's key, that of its kind's.
}

var (
	openInferenceAnswer = flattening{
		prefix: "llm.output_messages.",
		kindOf: map[string]string{".message.content": ".message.role", ".message_content.text": ".message_content.type"},
	}
	openLLMetryAnswer = flattening{prefix: "gen_ai.completion.", kindOf: map[string]string{".content": ".role"}}
)

// adopt gives a span the answer in its numbered keys, unless it has one.
func (f flattening) adopt(r *otlp.Record) {
	var blocks []block
	for _, key := range r.KeysFrom(f.prefix) {
		for textEnd, kindEnd := range f.kindOf {
			stem, isText := strings.CutSuffix(key, textEnd)
			if !isText {
				continue
			}
			b := block{Type: "text", Content: r.Text(key)}
			if kind := r.Text(stem + kindEnd); kind == "thinking" || kind == "reasoning" {
				b.Type = "reasoning"
			}
			// Some write a message both whole and as a list of one block.
			if len(blocks) == 0 || blocks[len(blocks)-1] != b {
				blocks = append(blocks, b)
			}
		}
	}
	if blocks != nil {
		messages, _ := json.Marshal([]map[string]any{{"role": "assistant", "parts": blocks}}) // Strings always encode.
		putDefault(r, genai.Answer, string(messages))
	}
}
