package schemas_test

import (
	"errors"
	"os"
	"regexp"
	"strings"
	"testing"
)

func TestEveryAttributeIsDocumented(t *testing.T) {
	source, sourceErr := os.ReadFile("attributes.go")
	manual, manualErr := os.ReadFile("../docs/reference/attributes.md")
	names := regexp.MustCompile(`= "(hmz\.[^"]+)"`).FindAllSubmatch(source, -1)
	if err := errors.Join(sourceErr, manualErr); err != nil || names == nil {
		t.Fatalf("found %d names: %v", len(names), err)
	}
	for _, name := range names {
		if !strings.Contains(string(manual), "`"+string(name[1])+"`") {
			t.Errorf("docs/reference/attributes.md lacks %s", name[1])
		}
	}
}
