package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tideweir/tideweir/daemon/luavm"
	"github.com/tideweir/tideweir/daemon/policy"
	"github.com/tideweir/tideweir/lua"
)

func checkCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "check [POLICY]", Short: "Validate a policy, or with --lua the Lua files, offline", Args: cobra.MaximumNArgs(1)}
	folder := cmd.Flags().String("lua", "", "a bundle, or the lua folder of a checkout")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if *folder == "" && len(args) == 0 {
			return errors.New("name a policy file, or a folder with --lua")
		}
		if *folder != "" {
			err = checkLua(cmd, *folder)
		}
		if len(args) == 0 {
			return err
		}
		p, policyErr := readPolicy(cmd, args[0])
		if policyErr == nil {
			for _, warning := range p.Warnings() {
				fmt.Fprintln(cmd.ErrOrStderr(), "warning:", warning)
			}
			fmt.Fprintf(cmd.OutOrStdout(), "%s is valid: %d routes, %d plans\n", args[0], len(p.Routes), len(p.Plans))
		}
		return errors.Join(err, policyErr)
	}
	return cmd
}

func readPolicy(cmd *cobra.Command, name string) (*policy.Policy, error) {
	source, err := readInput(cmd, name, policy.MaxBytes)
	if err != nil {
		return nil, err
	}
	p, err := policy.Parse(source)
	if err != nil {
		return nil, fmt.Errorf("%s is not valid:\n  %s", name, strings.ReplaceAll(err.Error(), "\n", "\n  "))
	}
	return p, nil
}

func checkLua(cmd *cobra.Command, folder string) error {
	report, err := luavm.Check(os.DirFS(folder), lua.Specs)
	if err != nil {
		return fmt.Errorf("%s: %w", folder, err)
	}
	fmt.Fprintln(cmd.OutOrStdout(), report)
	if !report.OK() {
		return fmt.Errorf("the Lua in %s is not fit to load", folder)
	}
	return nil
}
