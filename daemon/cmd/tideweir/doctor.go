package main

import (
	"context"
	"encoding/json"
	"errors"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/tideweir/tideweir/daemon/doctor"
)

// doctorPatience is how long Nginx, the daemon and Redis each have to answer.
const doctorPatience = 15 * time.Second

func doctorCommand() *cobra.Command {
	cmd := clientCommand("doctor", "Look for the usual mistakes in Nginx, the fleet and Redis, and say how to fix them", nil)
	// A daemon that cannot be found is one finding among others.
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return runDoctor(session{Command: cmd}) }
	cmd.Flags().String("nginx", "", "the Nginx program (default: nginx or openresty)")
	cmd.Flags().String("nginx-conf", "", "its configuration file, as for nginx -c")
	cmd.Flags().String("nginx-prefix", "", "its folder, as for nginx -p")
	cmd.Flags().Bool("no-nginx", false, "leave out this machine's Nginx")
	for _, flag := range []string{"nginx", "nginx-conf", "nginx-prefix"} {
		cmd.MarkFlagsMutuallyExclusive("no-nginx", flag)
	}
	return cmd
}

func runDoctor(s session) error {
	v, err := readSettings(s.Command)
	if err != nil {
		return err
	}
	var findings []doctor.Finding
	examine := func(part func(context.Context) []doctor.Finding) {
		ctx, cancel := context.WithTimeout(s.Context(), doctorPatience)
		defer cancel()
		findings = append(findings, part(ctx)...)
	}
	if s.flag("no-nginx") != "true" {
		nginx := doctor.Nginx{Program: s.flag("nginx"), Conf: s.flag("nginx-conf"), Prefix: s.flag("nginx-prefix")}
		// Without a prefix, Nginx would look for a relative name in its own folder.
		if nginx.Conf != "" && nginx.Prefix == "" {
			if nginx.Conf, err = filepath.Abs(nginx.Conf); err != nil {
				return err
			}
		}
		examine(nginx.Examine)
	}
	examine(func(ctx context.Context) []doctor.Finding {
		daemon, err := findDaemon(s.Command)
		if err != nil {
			return doctor.NoDaemon(err)
		}
		return doctor.ExamineFleet(ctx, daemon)
	})
	examine(func(ctx context.Context) []doctor.Finding {
		url, edgeURL := redisSettings(v).URLs(v.GetString("data_dir"))
		return doctor.ExamineRedis(ctx, url, edgeURL)
	})
	return printFindings(s, findings)
}

func printFindings(s session, findings []doctor.Finding) (err error) {
	faulty := slices.ContainsFunc(findings, func(f doctor.Finding) bool { return f.Level == doctor.Fault })
	if s.flag("json") == "true" {
		content, _ := json.Marshal(map[string]any{"ok": !faulty, "findings": findings})
		err = s.printJSON(content)
	} else {
		for _, f := range findings {
			s.printf("%-8s %-13s %s\n", f.Level, f.Check, text(f.Message))
			if f.Fix != "" {
				s.printf("%22s fix: %s\n", "", text(f.Fix))
			}
		}
	}
	if faulty {
		return errors.New("there are faults to fix")
	}
	return err
}
