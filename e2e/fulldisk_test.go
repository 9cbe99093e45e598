//go:build linux

package e2e

import (
	"fmt"
	"os"
	"regexp"
	"testing"

	"github.com/hmz/hmz/internal/testutil/smalldisk"
)

// rooms are the bytes that are left free, so that the disk fills at different steps.
var rooms = []int64{0, 16 << 10, 40 << 10, 72 << 10, 128 << 10, 512 << 10}

// onSmallDisk moves the data folder to a disk of its own.
func (in installation) onSmallDisk() installation {
	folder := smalldisk.New(in.t, 48)
	if _, err := os.Stat(in.data); err == nil {
		must(in.t, os.CopyFS(folder, os.DirFS(in.data)))
	}
	in.data = folder
	return in
}

var fullDisk = regexp.MustCompile(`disk is full|no space left`)

// runOrBlameTheDisk runs a command that may fail only if it says that the disk is full.
func (in installation) runOrBlameTheDisk(args ...string) (succeeded bool) {
	in.t.Helper()
	said, err := in.command(args...).CombinedOutput()
	if err != nil && !fullDisk.Match(said) {
		in.t.Errorf("hmz %v ends with %v: %s", args, err, said)
	}
	return err == nil
}

// withEachRoom runs a test for each of the rooms.
func withEachRoom(t *testing.T, test func(t *testing.T, room int64)) {
	t.Parallel()
	if !smalldisk.WithOwnMounts(t) {
		return
	}
	for _, room := range rooms {
		t.Run(fmt.Sprint(room), func(t *testing.T) {
			t.Parallel()
			test(t, room)
		})
	}
}

func TestAnUpgradeFromFormat1OutlastsAFullDisk(t *testing.T) {
	withEachRoom(t, func(t *testing.T, room int64) {
		in := installPinnedSQLite(t).onSmallDisk()
		free := smalldisk.Fill(t, in.data, room)
		if in.runOrBlameTheDisk("cost", "-A") && room == 0 {
			t.Error("an upgrade took no room")
		}
		in.runOrBlameTheDisk("import")
		free()
		in.checkPinnedReports("stored")
		in.checkResumes()
	})
}

func TestAFirstIndexOnAFullDiskGivesTrueTotals(t *testing.T) {
	withEachRoom(t, func(t *testing.T, room int64) {
		in := install(t).onSmallDisk()
		turns := in.history()
		in.run("import")
		free := smalldisk.Fill(t, in.data, room)
		in.expectTurns(turns)
		free()
		in.expectTurns(turns + in.work("long", 1, 700, 5))
		in.expect(`found no damage`, "doctor")
	})
}

func TestSyncOutlastsAFullDiskOnTheLaptop(t *testing.T) {
	withEachRoom(t, func(t *testing.T, room int64) {
		team, laptop := install(t), install(t).onSmallDisk()
		_, url := team.serveUntilTheEnd()
		laptop.login(url, team.run("token", "create", "first"), "--projects", "shop", "--since", "2000-01-01")
		turns := laptop.history()
		laptop.run("cost", "-A")
		must(t, os.RemoveAll(laptop.data+"/hmz.reserve")) // A command would fall back on it.
		free := smalldisk.Fill(t, laptop.data, room)
		if laptop.runOrBlameTheDisk("sync") {
			team.expectTurns(turns)
		}
		turns += laptop.work("short", 20, 1, 1)
		if laptop.runOrBlameTheDisk("sync") {
			team.expectTurns(turns)
		}
		free()
		laptop.run("sync")
		laptop.expectTurns(turns)
		team.expectTurns(turns)
	})
}

func TestSyncOutlastsAFullDiskOnTheServer(t *testing.T) {
	t.Parallel()
	if !smalldisk.WithOwnMounts(t) {
		return
	}
	team, laptop := install(t).onSmallDisk(), install(t)
	_, url := team.serveUntilTheEnd()
	laptop.login(url, team.run("token", "create", "first"), "--projects", "shop", "--since", "2000-01-01")
	first := laptop.work("first", 3, 0, 1)
	laptop.run("sync")
	turns := first + laptop.history()

	free := smalldisk.Fill(t, team.data, 64<<10)
	laptop.expect(`could not send \d+ sessions, kept in .*refuses.*disk is full.*exit status 1`, "sync")
	laptop.expect(`first +3 .*exit status 0`, "cost", "--team", "--by", "user")
	free()
	laptop.run("sync")
	team.expectTurns(turns)
}
