package cli

import "github.com/spf13/cobra"

func commands() []*cobra.Command {
	return []*cobra.Command{
		pinCommand(), initCommand(), migrateCommand(),
		statusCommand(), historyCommand(), doctorCommand(),
		reconcileCommand(), approveCommand(), rollbackCommand(), suspendCommand(), resumeCommand(), releaseCommand(),
	}
}
