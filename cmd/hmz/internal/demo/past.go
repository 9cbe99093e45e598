package demo

import (
	"context"
	"fmt"
	"time"

	"github.com/hmz/hmz/sdk"
)

const day = 24 * time.Hour

// PlayPast sends, at once, the work of the days before a moment: an earlier try at the team's task,
// a fix in a worktree, a change to another project, and a nightly job that has become dearer.
func PlayPast(ctx context.Context, to Server, now time.Time) error {
	for _, work := range []struct {
		ago    time.Duration
		script *script
	}{
		{2*day + 9*time.Hour, nightly(41, sonnet, false)},
		{day + 9*time.Hour, nightly(42, sonnet, false)},
		{day + 2*time.Hour, refunds()},
		{day, draft()},
		{9 * time.Hour, nightly(43, opus, true)},
		{3 * time.Hour, returnsPage()},
	} {
		err := work.script.play(ctx, Options{Server: to, End: now.Add(-work.ago)})
		if err != nil {
			return err
		}
	}
	return nil
}

// alone is the script of one agent's run.
func alone(id string, where place, agent string, model sdk.Model, body func(*lane, *member)) *script {
	s := &script{id: id, place: where}
	body(&lane{script: s, ctx: new(context.Background())}, &member{name: agent, talk: talkTo(model, 16000)})
	return s
}

func draft() *script {
	where := place{shop, "/simulated/shop", discountBranch}
	return alone("simulated-discount-draft", where, "builder", sonnet, func(l *lane, m *member) {
		l.turn(m, "Try the simplest way to take a discount code.", "A flat amount works, but a percentage needs a plan.", func(l *lane) {
			l.ask("Reading the checkout.", 260, 90)
			l.use(read("checkout/checkout.go", 4600), read("cart/cart.go", 3100))
			l.ask("Taking a flat amount off.", 720, 180)
			l.use(edit(flatDiscount))
			l.ask("Running the tests.", 110, 0)
			l.use(bash("go test ./...", "ok", 22))
		})
	})
}

func refunds() *script {
	const branch = "fix/PAY-102-partial-refunds"
	where := place{shop, "/simulated/shop/.worktrees/refunds", branch}
	return alone("simulated-partial-refunds", where, "builder", sonnet, func(l *lane, m *member) {
		l.turn(m, "Two partial refunds can add up to more than was paid.", "`refund` now refuses more than is left.", func(l *lane) {
			l.ask("Reading the ticket and the script.", 180, 40)
			ticket := call{tool: tracker, about: "PAY-102", output: "PAY-102: order 70412 was refunded twice", length: 1.2, tokens: 60}
			l.use(ticket, read("tools/refund.py", 900))
			l.ask("Nothing subtracts the earlier refunds.", 640, 350)
			l.use(edit(capRefund))
			l.ask("Running the tests.", 90, 0)
			l.use(bash("pytest tools", "12 passed", 6))
		})
		l.wait(90)
		l.turn(m, "Good. Open a pull request.", "It is open as #56.", func(l *lane) {
			l.ask("Committing.", 120, 0)
			l.use(commit(branch, "b72e590", "Refuse a refund of more than is left"))
			l.ask("Opening the pull request.", 210, 0)
			l.use(pullRequest(shop, 56, "Refuse a refund of more than is left"))
		})
	})
}

func returnsPage() *script {
	const branch = "DOC-7-returns"
	where := place{handbook, "/simulated/handbook", branch}
	return alone("simulated-returns-page", where, "writer", gpt, func(l *lane, m *member) {
		l.turn(m, "Put the returns page into German and Japanese.", "The page now also says Rückgabe and 返品.", func(l *lane) {
			l.ask("Reading the page.", 140, 60)
			l.use(read("returns.md", 500))
			l.ask("Translating it.", 480, 200)
			l.use(edit(translateReturns))
			l.ask("Committing.", 80, 0)
			l.use(commit(branch, "15ac6d4", "Translate the returns page"))
		})
	})
}

// nightly is one run of a job. With readsOrders it takes more requests, and larger ones.
func nightly(number int, model sdk.Model, readsOrders bool) *script {
	where := place{shop, "/simulated/ci/shop", "main"}
	return alone(fmt.Sprint("simulated-nightly-", number), where, "checker", model, func(l *lane, m *member) {
		l.turn(m, "Run the slow tests, and explain any failure.", "All the slow tests pass.", func(l *lane) {
			l.ask("Running them.", 100+int64(number), 0)
			l.use(bash("go test -tags slow ./...", "ok", 50+float64(number)))
			if readsOrders {
				l.ask("One test was slow. Its data may show why.", 420, 260)
				l.use(orders())
				l.ask("Looking for an issue about it.", 130, 0)
				l.use(unanswered("slow TestOrders"))
			}
			l.ask("Checking the build.", 90, 0)
			l.use(bash("go vet ./...", "", 8))
		})
	})
}
