package main

import (
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tideweir/tideweir/daemon/channel"
	"github.com/tideweir/tideweir/daemon/control"
)

const (
	channelHeader  = "NAME TYPE DESTINATION KINDS QUEUED DROPPED LAST-DELIVERY LAST-ERROR"
	maxChannelFile = 32 << 10
)

func channelPath(name string) string { return "/alert-channels/" + url.PathEscape(name) }

func channelRow(c channel.Channel) []any {
	var delivery, failure string
	if c.LastDelivery != nil {
		delivery = text(c.LastDelivery.Time)
	}
	if c.LastError != nil {
		failure = text(c.LastError.Time) + ": " + c.LastError.Answer
	}
	return []any{c.Name, c.Type, c.Destination, strings.Join(c.Kinds, ","), c.Queued, c.Dropped, delivery, failure}
}

func channelsCommand() *cobra.Command {
	add := channelChange("add NAME", "Add a channel", http.MethodPost, func(string) string { return "/alert-channels" })
	add.Flags().String("type", "", "email, webhook, slack, dingtalk, feishu or wecom")
	cobra.CheckErr(add.MarkFlagRequired("type"))
	return group("channels",
		lister("List the channels that alerts are sent to", "/alert-channels", channelHeader, channelRow),
		add,
		channelChange("set NAME", "Change the given settings of a channel", http.MethodPatch, channelPath),
		clientCommand("remove NAME", "Remove a channel, and what waits for it", func(s session, args []string) error {
			return s.remove(channelPath(args[0]), "Removed.")
		}),
	)
}

func channelChange(use, short, method string, path func(name string) string) *cobra.Command {
	cmd := clientCommand(use, short, func(s session, args []string) error {
		body, err := s.channelSettings()
		if err != nil {
			return err
		}
		body["name"] = args[0]
		return show(s, method, path(args[0]), body, s.describeSavedChannel)
	})
	// Mistaken for the channel's URL, --url would send the admin's token to the vendor.
	cmd.Flags().Lookup("url").Hidden = true
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		if cmd.Flags().Changed("url") {
			return errors.New("--url is not taken here: give the channel's URL with --url-file, and the daemon's in TIDEWEIR_URL")
		}
		return nil
	}
	// Secrets come only from files, because anyone on the machine can read a command line.
	flags := cmd.Flags()
	flags.StringSlice("kinds", nil, "kinds of alert and notice to send (default: *, which is every alert)")
	flags.String("url-file", "", "`file` with the webhook's or robot's URL; - is standard input")
	flags.String("secret-file", "", "`file` with the signing secret of a webhook, DingTalk or Feishu; - is standard input")
	flags.String("password-file", "", "`file` with the SMTP password; - is standard input")
	flags.String("ca-file", "", "`file` with PEM certificates to trust in place of the system's")
	flags.String("server", "", "SMTP server, as host:port")
	flags.String("security", "", "starttls, tls or none (default: tls on port 465, otherwise starttls)")
	flags.String("username", "", "SMTP user")
	flags.String("from", "", "sender's address")
	flags.StringSlice("to", nil, "recipients' addresses")
	return cmd
}

// channelSettings returns the settings whose flags were given.
func (s session) channelSettings() (map[string]any, error) {
	var given []*pflag.Flag
	s.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		if flag.Changed && flag.Name != "json" {
			given = append(given, flag)
		}
	})
	body, stdinRead := map[string]any{}, false
	for _, flag := range given {
		field, fromFile := strings.CutSuffix(flag.Name, "-file")
		value := flag.Value.String()
		if fromFile {
			if value == "-" && stdinRead {
				return nil, errors.New("only one flag can read standard input")
			}
			stdinRead = stdinRead || value == "-"
			content, err := readInput(s.Command, value, maxChannelFile)
			// The cause alone, in case the secret itself was given where its file should be.
			if failure, ok := errors.AsType[*fs.PathError](err); ok {
				err = failure.Err
			} else if len(content) > maxChannelFile {
				err = fmt.Errorf("it is larger than %d bytes", maxChannelFile)
			}
			if err != nil {
				return nil, fmt.Errorf("reading the file of --%s: %w", flag.Name, err)
			}
			value = strings.TrimRight(string(content), "\r\n")
		}
		if body[field] = value; flag.Value.Type() == "stringSlice" {
			body[field] = append([]string{}, flag.Value.(pflag.SliceValue).GetSlice()...)
		}
	}
	return body, nil
}

// describeSavedChannel prints a new secret alone, so that a shell can capture it.
func (s session) describeSavedChannel(saved control.SavedChannel) {
	s.notef("Saved. Try it with: tideweir alerts test %s", saved.Name)
	if saved.NewSecret != "" {
		s.notef("Its signing secret is shown this once:")
		s.printf("%s\n", saved.NewSecret)
	}
}
