package api

import (
	"context"

	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/storage"
)

// repair reads again the files of the damaged trees that some work has met, and reports whether it tried.
// It tries each tree once, since damage that no file can mend would otherwise slow every request.
func (l *Local) repair(ctx context.Context, work *model.Result) bool {
	var untried []storage.ID
	for _, tree := range work.Damaged {
		_, wasTried := l.repairsTried.LoadOrStore(tree, true)
		if !wasTried {
			untried = append(untried, storage.ID(tree))
		}
	}
	if len(untried) == 0 || !l.startup.ImportsTranscripts() {
		return false
	}
	_ = l.collector.Repair(ctx, untried) // What stays damaged stays in the warnings.
	return true
}

// fromTrees builds an answer that loads the selected work's trees, and so may be the first to meet damage in them.
func fromTrees[Answer any](
	ctx context.Context, l *Local, selection Selection, build func(*model.Result) (Answer, error),
) (Answer, error) {
	return repairing(ctx, l, l.Select, selection, build)
}

// repairing selects and builds, and does both again whenever damage that they met has been repaired.
func repairing[Answer any](
	ctx context.Context, l *Local, selectWork func(context.Context, Selection) (*model.Result, error),
	selection Selection, build func(*model.Result) (Answer, error),
) (answer Answer, err error) {
	for {
		work, err := selectWork(ctx, selection)
		if err != nil {
			return answer, err
		}
		answer, err = build(work)
		if err != nil || !l.repair(ctx, work) {
			return answer, err
		}
	}
}
