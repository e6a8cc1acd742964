package web

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"strconv"
	"time"

	"github.com/rs/zerolog"

	"pinflow/engine"
	"pinflow/engine/expression"
	"pinflow/engine/jsonedit"
	"pinflow/engine/record"
	"pinflow/flows"
)

const (
	retryAfterRefusal = "5"
	// selfSizedReply is the size up to which net/http works out Content-Length itself.
	selfSizedReply = 2048
)

// InOptions are the server's settings that HTTP in needs.
type InOptions struct {
	// PublicURL is where callers reach the server, if that is not where it listens.
	PublicURL string
}

type inConfig struct {
	Path          string                `required:"true" example:"orders/{id}" help:"Callers reach the flow at /in/ followed by this path. A part in braces matches any text, which arrives in meta.params."`
	Method        string                `default:"POST" choices:"GET,POST,PUT,PATCH,DELETE,HEAD,OPTIONS" help:"The kind of request to take. Webhooks use POST."`
	Auth          inAuth                `help:"Who may call."`
	MaxBytes      int64                 `default:"16777216" min:"1" max:"67108864" advanced:"true" help:"The largest body to take, in bytes. A larger one is answered with 413."`
	DedupeKey     expression.Expression `example:"payload.orderId" advanced:"true" help:"What makes two requests the same. A repeat is answered with the first one's id, and the flow does not run again. An empty key is never a repeat."`
	DedupeMinutes int                   `default:"1440" min:"1" max:"5256000" advanced:"true" help:"How long a key is remembered."`
}

func (c inConfig) Check() []flows.Problem {
	problems := c.Auth.problems()
	if _, err := parsePattern(c.Path); err != nil {
		problems = append(problems, flows.Problem{Field: "Path", Message: err.Error()})
	}
	return problems
}

// In is the node type http-in.
func In(options InOptions) *engine.NodeType {
	return engine.Define(flows.NodeType{
		Name: "http-in", Title: "HTTP in", Group: "Sources", Icon: "webhook",
		Summary: "Starts the flow when another system calls a web address.",
		Help: "Each request becomes a record. Its body is `payload`, with a form turned into JSON, and `meta.params`, `meta.query` and `meta.headers` hold the rest, without credentials and cookies.\n\n" +
			"The caller gets the answer of an HTTP reply node, or else 202 with the record's id. Wire a Queue straight after this node to answer as soon as the record is safe on disk, and do the work afterwards. " +
			"If the flow fails before a Queue or Retry has the record, the caller gets 500 and should send it again.\n\n" +
			"At first only programs on this machine may call. Change `Auth` to let others in.",
		Outputs: []flows.Pin{{Name: engine.OutputPin, Help: "Gets a record for each request."}},
		Traits:  flows.Traits{Source: true, Answers: true, Connects: true},
	}, func(cfg inConfig, setup *engine.Setup) (engine.Node, error) {
		path, err := parsePattern(cfg.Path)
		if err != nil {
			return nil, err
		}
		if cfg.Auth.Type == authLocal && !publicURLIsLocal(options.PublicURL) {
			return nil, flows.Problem{Field: "Auth", Message: "Local admits only this machine, but the server's public address is " +
				options.PublicURL + "; set Auth to Bearer, Basic, Signature or Public"}
		}
		return &httpIn{cfg: cfg, flow: setup.Flow, path: path, method: cfg.Method, inlet: setup.Inlet, scopes: setup.Scopes, log: setup.Log}, nil
	})
}

type httpIn struct {
	cfg    inConfig
	flow   string
	path   pattern
	method string
	inlet  engine.Inlet
	scopes *expression.Pool
	log    zerolog.Logger
}

func (n *httpIn) Claim() (address, variant string) { return n.path.address(), n.method }

// serve answers a request, or says how to refuse it.
func (n *httpIn) serve(w http.ResponseWriter, req *http.Request, parts []string) *problem {
	if refusal := n.admit(req); refusal != nil {
		return refusal
	}
	body, err := readBody(req.Body, req.ContentLength, n.cfg.MaxBytes, func(size int64) { awaitBody(w, size) })
	if err == nil {
		body, err = unpack(body, req.Header, n.cfg.MaxBytes)
	}
	if err != nil {
		return n.unreadable(err)
	}
	if refusal := n.verify(req, body); refusal != nil {
		return refusal
	}
	r, refusal := n.record(req, parts, body)
	if refusal != nil {
		return refusal
	}
	once, err := n.once(r)
	if err != nil {
		return failed(r, err)
	}
	answer, err := n.inlet.Call(r, once)
	switch {
	case err != nil:
		return failed(r, err)
	case answer.Reply != nil:
		writeReply(w, answer.Reply)
	default:
		writeAccepted(w, answer.ID)
	}
	return nil
}

func (n *httpIn) unreadable(err error) *problem {
	switch {
	case errors.Is(err, errTooLarge):
		return refuse(http.StatusRequestEntityTooLarge, "TOO_LARGE", fmt.Sprintf("The body may have at most %d bytes.", n.cfg.MaxBytes))
	case errors.Is(err, errEncoding):
		return refuse(http.StatusUnsupportedMediaType, "UNKNOWN_ENCODING", fmt.Sprintf("The body cannot be read: %v.", err)).with("Accept-Encoding", "gzip")
	case errors.Is(err, os.ErrDeadlineExceeded):
		return refuse(http.StatusRequestTimeout, "BODY_TOO_SLOW", "The body took too long to arrive.")
	default:
		return refuse(http.StatusBadRequest, "BODY_BROKEN", "The body broke off before its end, or is not packed as its Content-Encoding says.")
	}
}

func (n *httpIn) record(req *http.Request, parts []string, body []byte) (record.Record, *problem) {
	r, broken := withBody(record.Record{ID: record.NewID(time.Now())}, body, first(req.Header, "Content-Type"))
	// Many clients name a content type even where the method has no body.
	needsBody := n.method == http.MethodPost || n.method == http.MethodPut || n.method == http.MethodPatch
	if broken && (len(body) > 0 || needsBody) {
		return r, refuse(http.StatusBadRequest, "INVALID_JSON", fmt.Sprintf("The body is not valid JSON: %v", jsonedit.Explain(withoutMark(body))))
	}
	var err error
	if !r.JSON {
		if r, err = withForm(r); err != nil {
			return r, refuse(http.StatusBadRequest, "INVALID_FORM", fmt.Sprintf("The form cannot be read: %.200s", err))
		}
	}
	if r.Meta, err = requestMeta(req, n.path, parts); err != nil {
		return r, refuse(http.StatusBadRequest, "INVALID_QUERY", fmt.Sprintf("The query cannot be read: %v", err))
	}
	return r, nil
}

func (n *httpIn) once(r record.Record) (engine.Once, error) {
	if n.cfg.DedupeKey.IsZero() {
		return engine.Once{}, nil
	}
	scope := n.scopes.Get()
	defer scope.Release()
	scope.Bind(r)
	key, err := n.cfg.DedupeKey.EvalText(scope)
	if err != nil {
		n.log.Error().Stringer("record", r.ID).Msg("cannot work out DedupeKey: " + scope.Redact(err.Error()))
	}
	if err != nil || key == "" {
		return engine.Once{}, err
	}
	// A hash, since the caller chooses the key and so its length.
	return engine.Once{Key: record.IDOf([]byte(key)).String(), For: time.Duration(n.cfg.DedupeMinutes) * time.Minute}, nil
}

func failed(r record.Record, err error) *problem {
	if refusal, ok := errors.AsType[*engine.Refusal](err); ok {
		return refuse(http.StatusServiceUnavailable, "UNAVAILABLE", refusal.Reason).with("Retry-After", retryAfterRefusal)
	}
	if errors.Is(err, engine.ErrGone) {
		return notFound()
	}
	return refuse(http.StatusInternalServerError, "FLOW_FAILED", "The flow failed and did not keep the record "+r.ID.String()+".")
}

func writeAccepted(w http.ResponseWriter, id record.ID) {
	w.Header()["Content-Type"] = jsonValue
	w.WriteHeader(http.StatusAccepted)
	body := append(make([]byte, 0, 48), `{"id":"`...)
	_, _ = w.Write(append(append(body, id.String()...), `"}`...))
}

func writeReply(w http.ResponseWriter, reply *engine.Reply) {
	header := w.Header()
	// A nil entry keeps net/http from guessing a type.
	header["Content-Type"] = contentTypeValue(reply.ContentType)
	for _, h := range reply.Headers {
		header.Set(h.Name, h.Value)
	}
	// The editor shares this origin: a reply gets an origin of its own, and runs no script.
	header["Content-Security-Policy"], header["X-Content-Type-Options"] = sandbox, noSniff
	if len(reply.Body) > selfSizedReply {
		header["Content-Length"] = []string{strconv.Itoa(len(reply.Body))}
		_ = http.NewResponseController(w).SetWriteDeadline(bodyDeadline(int64(len(reply.Body))))
	}
	w.WriteHeader(reply.Status)
	_, _ = w.Write(reply.Body) // the caller has hung up, or the status allows no body
}

func contentTypeValue(contentType string) []string {
	switch contentType {
	case "":
		return nil
	case record.JSONType:
		return jsonValue
	default:
		return []string{contentType}
	}
}
