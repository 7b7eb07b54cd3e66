package api

import (
	"context"
	"net/http"
	"reflect"

	"github.com/danielgtaylor/huma/v2"

	"github.com/tideweir/tideweir/daemon/channel"
	"github.com/tideweir/tideweir/daemon/control"
)

const maxChannelBody = 64 << 10

// A channel's settings are taken as raw bodies, because a change is told by which members it has.
type (
	newChannel    struct{ RawBody []byte }
	channelChange struct {
		ByID
		RawBody []byte
	}
)

func (s *server) addChannels() {
	add(s, endpoint{call: "GET /alert-channels", summary: "List the channels that alerts are sent to", roles: readers},
		func(ctx context.Context, in *Paging) (*reply[List[channel.Channel]], error) {
			channels, err := s.control.Channels(ctx)
			return paged(channels, *in, err)
		})

	add(s, endpoint{call: "POST /alert-channels", summary: "Add an alert channel", status: http.StatusCreated, maxBody: maxChannelBody},
		func(ctx context.Context, in *newChannel) (*reply[control.SavedChannel], error) {
			return with(s.control.AddChannel(ctx, caller(ctx), in.RawBody))
		})

	add(s, endpoint{call: "GET /alert-channels/{id}", summary: "Show the alert channel with this name", roles: readers},
		func(ctx context.Context, in *ByID) (*reply[channel.Channel], error) {
			return with(s.control.Channel(ctx, in.ID))
		})

	add(s, endpoint{call: "PATCH /alert-channels/{id}", summary: "Change the given settings of an alert channel", maxBody: maxChannelBody},
		func(ctx context.Context, in *channelChange) (*reply[control.SavedChannel], error) {
			return with(s.control.ChangeChannel(ctx, caller(ctx), in.ID, in.RawBody))
		})

	add(s, endpoint{call: "DELETE /alert-channels/{id}", summary: "Remove an alert channel", status: http.StatusNoContent},
		func(ctx context.Context, in *ByID) (*struct{}, error) {
			return nil, s.control.RemoveChannel(ctx, caller(ctx), in.ID)
		})

	add(s, endpoint{call: "POST /alert-channels/{id}/test", summary: "Send a test alert, and return the channel's answer"},
		func(ctx context.Context, in *ByID) (*reply[channel.Attempt], error) {
			return with(s.control.TestChannel(ctx, caller(ctx), in.ID))
		})

	s.describeChannelBodies()
}

// describeChannelBodies puts the schema of the raw bodies in the OpenAPI file.
func (s *server) describeChannelBodies() {
	spec := s.api.OpenAPI()
	asJSON := func(schema *huma.Schema) map[string]*huma.MediaType {
		return map[string]*huma.MediaType{"application/json": {Schema: schema}}
	}
	whole := huma.SchemaFromType(spec.Components.Schemas, reflect.TypeFor[channel.Settings]())
	part := *whole
	part.Required = nil
	spec.Paths[basePath+"/alert-channels"].Post.RequestBody.Content = asJSON(whole)
	spec.Paths[basePath+"/alert-channels/{id}"].Patch.RequestBody.Content = asJSON(&part)
}
