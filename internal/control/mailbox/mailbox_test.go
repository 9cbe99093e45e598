package mailbox_test

import (
	"errors"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hmz/hmz/internal/control/mailbox"
)

func open(t *testing.T, home string, card mailbox.Registration) *mailbox.Mailbox {
	box := mailbox.At(home, card)
	if err := box.Open(); err != nil {
		t.Fatal(err)
	}
	return box
}

func post(t *testing.T, box *mailbox.Mailbox, life time.Duration) mailbox.Message {
	letter, err := box.Post(mailbox.Message{Action: mailbox.Send, Text: "Hello."}, life)
	if err != nil {
		t.Fatal(err)
	}
	return letter
}

func TestALetterIsTakenOrWithdrawnOnce(t *testing.T) {
	box := open(t, t.TempDir(), mailbox.Registration{Channel: mailbox.Hooks, Session: "../s"})
	post(t, box, -time.Second) // It has expired, so nobody gets it.
	var claims atomic.Int64
	for range 50 {
		letter := post(t, box, time.Hour)
		var group sync.WaitGroup
		for range 2 {
			group.Go(func() { claims.Add(int64(len(box.Take(mailbox.Send)))) })
		}
		if box.Withdraw(letter) {
			claims.Add(1)
		}
		group.Wait()
	}
	if claims.Load() != 50 {
		t.Errorf("50 letters were claimed %d times", claims.Load())
	}
}

func TestASenderLearnsWhetherAnAgentRepliedBeforeItLeft(t *testing.T) {
	home := t.TempDir()
	box := open(t, home, mailbox.Registration{Channel: mailbox.Process, Launch: "l"})
	answered := post(t, box, time.Hour)
	box.Reply(box.Take(mailbox.Send)[0], errors.New("busy"))
	missed := post(t, box, time.Hour)
	box.Close()
	if first, second := box.Await(t.Context(), answered), box.Await(t.Context(), missed); first == nil || first.Error() != "busy" || !errors.Is(second, mailbox.ErrClosed) {
		t.Errorf("the replies are %v and %v", first, second)
	}
	if left, _ := os.ReadDir(filepath.Join(home, "control")); len(left) > 0 {
		t.Errorf("%v is left", left)
	}
}

func TestAListenerThatStopsRenewingIsNotListed(t *testing.T) {
	home := t.TempDir()
	then := time.Now().Add(-time.Hour)
	for _, channel := range []mailbox.Channel{mailbox.SDK, mailbox.Hooks} {
		if err := os.Chtimes(open(t, home, mailbox.Registration{Channel: channel}).Path("card"), then, then); err != nil {
			t.Fatal(err)
		}
	}
	if boxes, err := mailbox.List(home); err != nil || len(boxes) != 1 || boxes[0].Channel != mailbox.Hooks {
		t.Errorf("it lists %v (%v)", boxes, err)
	}
}
