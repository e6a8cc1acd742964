package suggest

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"pinflow/runtime/policy"
)

//go:embed instructions.txt
var instructions string

const maxAnswerBytes = 1 << 20

// The ways in which asking a provider fails.
const (
	Unreachable   = "PROVIDER_UNREACHABLE"
	TimedOut      = "PROVIDER_TIMEOUT"
	Refused       = "PROVIDER_REFUSED"
	InvalidAnswer = "INVALID_SUGGESTION"
)

// Failure says why there is no suggestion.
type Failure struct{ Code, Message string }

func (f *Failure) Error() string { return f.Message }

// The summary and the key go to the address in the settings, and nowhere else.
var client = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

func (p Provider) ask(ctx context.Context, message string) (proposal, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Duration(p.TimeoutSeconds)*time.Second)
	defer cancel()
	status, body, err := p.post(ctx, message)
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	switch {
	case err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded):
		return proposal{}, &Failure{TimedOut, fmt.Sprintf("the provider did not answer within %d s", p.TimeoutSeconds)}
	case err != nil:
		return proposal{}, &Failure{Unreachable, "the call to the provider failed: " + p.quote(err.Error())}
	case status != http.StatusOK:
		said := cmp.Or(gjson.GetBytes(body, "error.message").Str, gjson.GetBytes(body, "error").Str, http.StatusText(status))
		return proposal{}, &Failure{Refused, fmt.Sprintf("the provider answered %d: %s", status, p.quote(said))}
	case len(body) > maxAnswerBytes:
		return proposal{}, &Failure{InvalidAnswer, "the provider's answer has more than 1 MiB"}
	}
	choice := gjson.GetBytes(body, "choices.0")
	if refusal := choice.Get("message.refusal").Str; refusal != "" || choice.Get("finish_reason").Str == "content_filter" {
		return proposal{}, &Failure{Refused, "the model declined: " + p.quote(cmp.Or(refusal, "a content filter stopped it"))}
	}
	proposed, err := readProposal(p.withoutKey(choice.Get("message.content").Str))
	if err != nil {
		return proposal{}, &Failure{InvalidAnswer, "the provider's answer is no policy: " + err.Error()}
	}
	return proposed, nil
}

// post uses only the options that every compatible server knows.
func (p Provider) post(ctx context.Context, message string) (status int, body []byte, err error) {
	payload, _ := json.Marshal(map[string]any{"model": p.Model, "messages": []map[string]string{ // it is all text
		{"role": "system", "content": instructions}, {"role": "user", "content": message},
	}})
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, p.BaseURL+chatPath, bytes.NewReader(payload))
	if err != nil {
		return 0, nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	if p.HasKey() {
		request.Header.Set("Authorization", "Bearer "+p.key)
	}
	response, err := client.Do(request)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	body, err = io.ReadAll(io.LimitReader(response.Body, maxAnswerBytes+1))
	return response.StatusCode, body, err
}

// withoutKey covers a provider that repeats the key. One that is too short to be secret, as local servers take, stays.
func (p Provider) withoutKey(text string) string {
	if len(p.key) < 8 {
		return text
	}
	return strings.ReplaceAll(text, p.key, "***")
}

func (p Provider) quote(text string) string { return fmt.Sprintf("%.300s", p.withoutKey(text)) }

// readProposal finds the JSON object in a model's answer, which may follow its reasoning or stand in a code fence.
func readProposal(content string) (p proposal, err error) {
	if _, after, found := strings.Cut(content, "</think>"); found {
		content = after
	}
	start := strings.IndexByte(content, '{')
	if start < 0 {
		return p, errors.New("it holds no JSON object")
	}
	var answer struct {
		Name, Explanation string
		Groups            json.RawMessage
	}
	if err := json.NewDecoder(strings.NewReader(content[start:])).Decode(&answer); err != nil {
		return p, fmt.Errorf("its JSON is cut off or malformed (%w)", err)
	}
	p.name, p.explanation = answer.Name, fmt.Sprintf("%.2000s", answer.Explanation)
	if answer.Groups != nil {
		err = policy.Decode(answer.Groups, "groups", &p.groups)
	}
	if err == nil && len(p.groups) == 0 {
		err = errors.New("it has no groups")
	}
	return p, err
}
