package values_test

import (
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"pinflow/engine"
	"pinflow/nodes"
	"pinflow/runtime/store"
	"pinflow/runtime/values"
)

var (
	catalogue = engine.NewCatalogue(nodes.All(nodes.Options{})...)
	reference = regexp.MustCompile(`\{\{ secrets\.(typed_\w+) \}\}`)
)

func file(nodeType, config string) []byte {
	return fmt.Appendf(nil, `{"format":1,"id":"f","name":"F","nodes":[{"id":"n","type":%q,"config":%s}]}`, nodeType, config)
}

// shown cleans a file, and gives its config with each new secret's value in «».
func shown(t *testing.T, v *values.Values, data []byte) string {
	cleaned := v.Clean(data, catalogue.Types())
	must(v.Keep(t.Context(), cleaned))
	if again := v.Clean(cleaned.File, catalogue.Types()); string(again.File) != string(cleaned.File) {
		t.Errorf("cleaning %s again gave %s", cleaned.File, again.File)
	}
	return reference.ReplaceAllStringFunc(gjson.GetBytes(cleaned.File, "nodes.0.config").Raw, func(match string) string {
		value, _ := v.Secret(reference.FindStringSubmatch(match)[1])
		return "«" + value + "»"
	})
}

func TestExactlyTheCredentialsAreMoved(t *testing.T) {
	v, _ := open(t)
	unmarked := strings.NewReplacer("«", "", "»", "")
	for _, want := range []string{
		`{"Url":"https://me:«pw»@h/x?a=1&api_key=«k»&code=DE&sig=«s»#token=no"}`,
		`{"Url":"https://«tok»@h"}`,
		`{"Url":"https://me:«p/w?#»@h/a"}`,
		`{"Url":"https://me@example.com:«p#w/»@h:587"}`,
		`{"Url":"https://h:8/a@b?max_tokens=5&token="}`,
		`{"Url":"{{ globals.a.b ?? 'x' }}/x?token=«100%»&key={{ payload.k }}"}`,
		`{"headers":{"Authorization":"Bearer «t»","Cookie":"«a=b»","Accept":"x","Idempotency-Key":"k"}}`,
		`{"Url":"https://h?client_assertion=«a»&hmac=«b»&token_type=c","Headers":{"X-Secret-Value":"«d»"}}`,
		`{"Headers":{"Authorization":"Bearer {{ secrets.A }}:{{ secrets.B }}"}}`,
		`{"AUTH":{"Type":"Basic","User":"me","password":"«a{{b»"}}`,
		`{"Auth":{"Token":"«ab»{{ {'a':{'b':'}}'}}.a.b }}«cd»"}}`,
		`{"Auth":{"Token":"{{ secrets.A }"}}`,
		`{"Auth":{"TokenUrl":"https://h?client_secret=«a»","ClientSecret":"«b»"},"Body":{"token":"data"}}`,
		`{"Auth":"Bearer","Token":"«misplaced»","TimeoutSeconds":-1}`,
	} {
		if got := shown(t, v, file("HTTP-client", unmarked.Replace(want))); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
	for want, data := range map[string][]byte{
		`{"Auth":{"Token":"«1234»"}}`:   file("http-in", `{"Auth":{"Token":1234}}`),
		`{"Url":"https://h?token=«t»"}`: file("http-clint", `{"Url":"https://h?token=t"}`),
		`{"Auth":{"Token":"«wide»"}}`:   must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(file("http-in", `{"Auth":{"Token":"wide"}}`))),
	} {
		if got := shown(t, v, data); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestAValueFromAURLIsStoredUnescaped(t *testing.T) {
	v, _ := open(t)
	rapid.Check(t, func(rt *rapid.T) {
		value := rapid.StringN(1, 20, -1).Draw(rt, "value")
		address := url.URL{Scheme: "https", User: url.UserPassword("me", value), Host: "h", RawQuery: "token=" + url.QueryEscape(value)}
		got := shown(t, v, file("http-client", fmt.Sprintf(`{"Url":%q}`, address.String())))
		if want := `{"Url":"https://me:«` + value + `»@h?token=«` + value + `»"}`; got != want {
			rt.Fatalf("got %s, want %s", got, want)
		}
	})
}

func TestATypedSecretWorksOnlyWhereItWasTyped(t *testing.T) {
	v, _ := open(t)
	cleaned := v.Clean(file("http-client", `{"Url":"https://h/a?token=t"}`), catalogue.Types())
	must(v.Keep(t.Context(), cleaned))
	found := reference.FindStringSubmatch(string(cleaned.File))
	for config, allowed := range map[string]bool{
		`{"Url":"https://H/other","Auth":{"Token":"REF"}}`:                         true,
		`{"Url":"http://h/a?token=REF"}`:                                           false,
		`{"Url":"https://h:8/a?token=REF"}`:                                        false,
		`{"Url":"https://h@other/a?token=REF"}`:                                    false,
		`{"Url":"https://h{{ globals.a.b }}?token=REF"}`:                           false,
		`{"Url":"https://h","Body":"REF"}`:                                         false,
		`{"Url":"https://h","BadResultWhen":"secrets.NAME > 'm'"}`:                 false,
		`{"Url":"https://h","Auth":{"TokenUrl":"https://o","ClientSecret":"REF"}}`: false,
	} {
		flow, _ := catalogue.Read("f.json", file("http-client", strings.NewReplacer("REF", found[0], "NAME", found[1]).Replace(config)))
		if problems := v.CheckFlow(flow, catalogue.Types()); (problems == nil) != allowed {
			t.Errorf("%s: %v", config, problems)
		}
	}
	if _, err := v.PutSecret(t.Context(), found[1], "other", store.AnyVersion); err == nil {
		t.Error("a typed secret was overwritten")
	}
}

func TestAnSFTPUserIsNoToken(t *testing.T) {
	v, _ := open(t)
	want := `{"Connection":"sftp://acme@acme.example","PrivateKey":"«k»"}`
	if got := shown(t, v, file("sftp-in", strings.NewReplacer("«", "", "»", "").Replace(want))); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
