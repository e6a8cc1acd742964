package credential

import (
	"strings"
	"testing"
)

func TestNames(t *testing.T) {
	for want, names := range map[bool]string{
		true: `Authorization Proxy-Authorization Cookie X-Api-Key apikey key access_token accessToken ACCESSTOKEN pwd pass appid sig PassWord
			X-Hub-Signature-256 X-Shopify-Hmac-Sha256 client_assertion X-Secret-Value tokenValue X-Auth-User JSESSIONID session_id`,
		false: `Accept Idempotency-Key x-idempotency-key X-Event-Key max_tokens author secretary authorized keyword passenger design
			token_type TokenUrl X-Signature-Timestamp 42`,
	} {
		for name := range strings.FieldsSeq(names) {
			if Named(name) != want {
				t.Errorf("Named(%q) is %v", name, !want)
			}
		}
	}
}
