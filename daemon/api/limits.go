package api

import (
	"bytes"
	"cmp"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
)

const (
	usualMaxBody = 256 << 10
	// A body may take this long, and as long again for each uploadStep of its endpoint's limit.
	uploadTime, uploadStep = 10 * time.Second, 1 << 20
	// maxCommas bounds the values in a JSON body. Decoding and validating one costs far more than its two bytes.
	maxCommas = 600_000
	// An error lists so many problems, each of about so many bytes at most.
	maxProblems, maxProblemLength = 200, 4000
)

// limitBody bounds the size of an operation's body and the time to send it.
func limitBody(operation *huma.Operation, maxBody int64) {
	operation.MaxBodyBytes = cmp.Or(maxBody, usualMaxBody)
	operation.BodyReadTimeout = uploadTime * time.Duration(1+operation.MaxBodyBytes/uploadStep)
}

// stateLimit writes the size of the largest body into the OpenAPI file.
func stateLimit(_ *huma.OpenAPI, operation *huma.Operation) {
	if operation.RequestBody != nil {
		operation.RequestBody.Extensions = map[string]any{"x-max-bytes": operation.MaxBodyBytes}
	}
}

// refuseLargeBody answers from the declared length. Huma would first read up to the limit.
func (s *server) refuseLargeBody(ctx huma.Context, next func(huma.Context)) {
	length, _ := strconv.ParseInt(ctx.Header("Content-Length"), 10, 64)
	if limit := ctx.Operation().MaxBodyBytes; length > limit {
		ctx.SetHeader("Connection", "close") // or the server would wait for the rest before it answers
		_ = huma.WriteErr(s.api, ctx, http.StatusRequestEntityTooLarge, fmt.Sprintf("the body is %d bytes; this endpoint takes at most %d", length, limit))
		return
	}
	next(ctx)
}

func boundedJSON() map[string]huma.Format {
	format := huma.DefaultJSONFormat
	format.Unmarshal = func(body []byte, into any) error {
		if bytes.Count(body, []byte(",")) > maxCommas {
			return fmt.Errorf("the body has more than %d values", maxCommas)
		}
		return huma.DefaultJSONFormat.Unmarshal(body, into)
	}
	return map[string]huma.Format{"application/json": format, "json": format}
}

// shortenProblem keeps an error from repeating the request, which may be large or hold a secret.
func shortenProblem(_ huma.Context, _ string, body any) (any, error) {
	problem, ok := body.(*huma.ErrorModel)
	if !ok {
		return body, nil
	}
	if more := len(problem.Errors) - maxProblems; more > 0 {
		problem.Errors = append(problem.Errors[:maxProblems], &huma.ErrorDetail{Message: fmt.Sprintf("and %d more", more)})
	}
	problem.Detail = shorten(problem.Detail)
	for _, detail := range problem.Errors {
		*detail = huma.ErrorDetail{Location: shorten(detail.Location), Message: shorten(detail.Message)}
	}
	return problem, nil
}

// shorten keeps both ends, because a message quotes a value first and says what is wrong with it last.
func shorten(text string) string {
	if len(text) <= maxProblemLength {
		return text
	}
	return strings.ToValidUTF8(text[:maxProblemLength/2]+" … "+text[len(text)-maxProblemLength/2:], "")
}
