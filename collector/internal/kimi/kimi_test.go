package kimi_test

import (
	"testing"

	"github.com/hmz/hmz/collector/internal/kimi"
	"github.com/hmz/hmz/collector/internal/thread/threadtest"
)

func TestHomes(t *testing.T) { threadtest.Run(t) }

func FuzzRead(f *testing.F) { threadtest.Fuzz(f, kimi.Formats) }
