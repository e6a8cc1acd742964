package web

import (
	"crypto/hmac"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"hash"
	"net/http"
	"strconv"
	"strings"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"golang.org/x/net/http/httpguts"

	"pinflow/flows"
)

// The values of Auth.Scheme.
const (
	schemeStandard = "StandardWebhooks"
	schemeStripe   = "Stripe"
	schemeShopify  = "Shopify"
	schemeGitHub   = "GitHub"
	schemeHmac     = "Hmac"
)

const (
	badSigningSecret = "a StandardWebhooks secret must be base64, as in whsec_…; for another kind of sender, change Scheme"
	usualTolerance   = 300
)

// signing says how a sender signs.
type signing struct {
	Header           string `for:"Scheme=Hmac" required:"true" example:"X-Signature" help:"The header that carries the signature."`
	Algorithm        string `for:"Scheme=Hmac" default:"SHA256" choices:"SHA256,SHA512,SHA1" help:"The hash that the sender's manual names."`
	Encoding         string `for:"Scheme=Hmac" default:"Hex" choices:"Hex,Base64" help:"How the signature is written."`
	Prefix           string `for:"Scheme=Hmac" example:"sha256=" help:"Text that stands before the signature, if there is any."`
	ToleranceSeconds int64  `for:"Signature" default:"300" min:"1" max:"31622400" advanced:"true" help:"How far the signed time may be from this server's. Only StandardWebhooks and Stripe sign a time."`
}

var (
	hashes = map[string]func() hash.Hash{"SHA1": sha1.New, "SHA256": sha256.New, "SHA512": sha512.New}

	knownSignings = map[string]signing{
		schemeStripe:  {Header: "Stripe-Signature", Algorithm: "SHA256", Encoding: "Hex", Prefix: "v1="},
		schemeShopify: {Header: "X-Shopify-Hmac-Sha256", Algorithm: "SHA256", Encoding: "Base64"},
		schemeGitHub:  {Header: "X-Hub-Signature-256", Algorithm: "SHA256", Encoding: "Hex", Prefix: "sha256="},
	}
)

func (a *inAuth) signsTime() bool { return a.Scheme == schemeStandard || a.Scheme == schemeStripe }

func (a *inAuth) signatureProblems() (problems []flows.Problem) {
	if secret, ok := a.Secret.Literal(); ok && secret != "" && a.Scheme == schemeStandard {
		if _, err := standardwebhooks.NewWebhook(secret); err != nil {
			problems = append(problems, flows.Problem{Field: "Auth.Secret", Message: badSigningSecret})
		}
	}
	if a.Scheme == schemeHmac && !httpguts.ValidHeaderFieldName(a.Header) {
		problems = append(problems, flows.Problem{Field: "Auth.Header", Message: badHeaderName(a.Header)})
	}
	if !a.signsTime() && a.ToleranceSeconds != usualTolerance {
		problems = append(problems, flows.Problem{Field: "Auth.ToleranceSeconds", Warning: true,
			Message: "has no effect, since " + a.Scheme + " signs no time; DedupeKey stops a request that is sent again"})
	}
	return problems
}

// verify checks a signature, which covers the body.
func (n *httpIn) verify(r *http.Request, body []byte) *problem {
	auth := &n.cfg.Auth
	if auth.Type != authSignature {
		return nil
	}
	signedAt, refusal := n.checkSignature(r.Header, body)
	if refusal != nil || !auth.signsTime() {
		return refusal
	}
	at, err := strconv.ParseInt(signedAt, 10, 64)
	if now := time.Now().Unix(); err != nil || at < now-auth.ToleranceSeconds || at > now+auth.ToleranceSeconds {
		return unauthorized(fmt.Sprintf("The signature's timestamp is more than %d seconds from this server's time.", auth.ToleranceSeconds))
	}
	return nil
}

// checkSignature gives the time that was signed along with the body, if the scheme has one.
func (n *httpIn) checkSignature(header http.Header, body []byte) (signedAt string, _ *problem) {
	auth := &n.cfg.Auth
	secret := n.expected(auth.Secret)
	if auth.Scheme == schemeStandard {
		hook, err := standardwebhooks.NewWebhook(secret)
		if err != nil {
			n.log.Error().Msg("nobody is admitted: " + badSigningSecret)
		}
		if err != nil || secret == "" || hook.VerifyIgnoringTimestamp(body, header) != nil {
			return "", unauthorized("Send webhook-id, webhook-timestamp and a webhook-signature that matches the body.")
		}
		return header.Get(standardwebhooks.HeaderWebhookTimestamp), nil
	}
	s, known := knownSignings[auth.Scheme]
	if !known {
		s = auth.signing
	}
	mac, offered := hmac.New(hashes[s.Algorithm], []byte(secret)), []string{header.Get(s.Header)}
	// Whatever its name, the header must stay out of meta.
	header.Del(s.Header)
	if auth.Scheme == schemeStripe {
		// There are several signatures while a secret is being replaced.
		offered = strings.Split(offered[0], ",")
		signedAt = stripeTime(offered)
		mac.Write([]byte(signedAt + "."))
	}
	mac.Write(body)
	if secret == "" || !s.anyMatches(offered, mac.Sum(nil)) {
		return "", unauthorized("Send a signature that matches the body in " + s.Header + ".")
	}
	return signedAt, nil
}

func stripeTime(items []string) string {
	for _, item := range items {
		if at, found := strings.CutPrefix(strings.TrimSpace(item), "t="); found {
			return at
		}
	}
	return ""
}

func (s *signing) anyMatches(offered []string, right []byte) bool {
	decode := hex.DecodeString
	if s.Encoding == "Base64" {
		decode = decodeAnyBase64
	}
	for _, item := range offered {
		encoded, found := strings.CutPrefix(strings.TrimSpace(item), s.Prefix)
		if signature, err := decode(strings.TrimSpace(encoded)); found && err == nil && hmac.Equal(signature, right) {
			return true
		}
	}
	return false
}

var fromURLAlphabet = strings.NewReplacer("-", "+", "_", "/")

func decodeAnyBase64(text string) ([]byte, error) {
	return base64.RawStdEncoding.DecodeString(fromURLAlphabet.Replace(strings.TrimRight(text, "=")))
}
