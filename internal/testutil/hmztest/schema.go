package hmztest

import (
	"bytes"
	"encoding/json"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/hmz/hmz/schemas"
)

// HoldToSchema fails the test unless a result's JSON is valid under a schema of
// package schemas, and has no key that the schema leaves out.
func HoldToSchema(t testing.TB, name string, result any) {
	t.Helper()
	decode := func(text []byte, err error) (value any) {
		if err == nil {
			value, err = jsonschema.UnmarshalJSON(bytes.NewReader(text))
		}
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	err := compiler.AddResource("schema.json", closed(decode(schemas.Files.ReadFile("json/"+name+".json"))))
	if err == nil {
		err = compiler.MustCompile("schema.json").Validate(decode(json.Marshal(result)))
	}
	if err != nil {
		t.Errorf("%s: %v", name, err)
	}
}

// closed forbids the further keys that a published schema leaves room for.
func closed(schema any) any {
	if node, ok := schema.(object); ok {
		for _, inner := range node {
			closed(inner)
		}
		if node["type"] == "object" && node["additionalProperties"] == nil {
			node["additionalProperties"] = false
		}
	}
	return schema
}
