package humanize_test

import (
	"testing"

	"github.com/hmz/hmz/collector/internal/producer/humanize"
	"github.com/hmz/hmz/collector/internal/thread/threadtest"
)

func TestHomes(t *testing.T) { threadtest.Run(t) }

func FuzzRead(f *testing.F) { threadtest.Fuzz(f, humanize.Formats) }
