package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/hmz/hmz/internal/format"
	"github.com/hmz/hmz/internal/storage/sqlite"
	"github.com/hmz/hmz/internal/ui/text"
)

func backupCommand() *cobra.Command {
	var force bool
	cmd := &cobra.Command{
		Use:   "backup FILE",
		Short: "Copy the embedded store to a file, also while a server runs",
		Long: "Backup copies the store as it is at one moment, and reads the copy back to verify it.\n" +
			"To restore: stop hmz, move hmz.db and any hmz.db-wal and hmz.db-shm out of the data folder,\n" +
			"and copy FILE there as hmz.db.",
		Example: "  hmz backup ~/backups/hmz-$(date +%F).db",
		Args:    cobra.ExactArgs(1),
		RunE:    func(cmd *cobra.Command, args []string) error { return backUp(cmd, args[0], force) },
	}
	cmd.Flags().BoolVar(&force, "force", false, "replace FILE if it exists")
	return cmd
}

func backUp(cmd *cobra.Command, file string, replace bool) error {
	s, err := loadSettings(cmd)
	switch {
	case err != nil:
		return err
	case cmd.Flags().Changed("server"):
		return usageError{errors.New("hmz backup works on a store, not through --server")}
	case file == "" || file == "-":
		return usageError{errors.New("name the file to write")}
	case s.Store != "":
		return errors.New("the store is ClickHouse, which makes its own backups, as with: " +
			"BACKUP DATABASE hmz TO Disk('backups', 'hmz.zip')\n" +
			`to back up this machine's embedded store, add --store ""`)
	}

	checked, err := sqlite.Backup{Folder: s.Home, To: file, Replace: replace}.Write(cmd.Context())
	switch {
	case errors.Is(err, fs.ErrExist):
		return fmt.Errorf("%s exists: name another file, or add --force to replace it", file)
	case sqlite.IsDamaged(err):
		return fmt.Errorf("%w\nthe store is damaged: hmz doctor says what to do", err)
	case err != nil:
		return err
	}

	if len(checked.Damaged) > 0 {
		damage := format.Count(len(checked.Damaged), "damaged session")
		printWarning("the store has " + damage + ", and so has the copy: see hmz doctor")
	}
	if s.Server != "" {
		printWarning("this is the store of this machine, not that of the server in the settings")
	}
	info, err := os.Stat(file)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(cmd.OutOrStdout(), "Copied the store to %s (%s), and read it back.\n",
		text.Clean(file), humanize.Bytes(uint64(info.Size())))
	return err
}
