package e2e

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"
)

const shopSecret = "the shop's secret"

func shopOrder(id int) string {
	return fmt.Sprintf(`{"id":%d,"email":"buyer+%d@example.com","total":1.10}`, id, id%2)
}

// postAsShop signs an order with a secret.
func (s *server) postAsShop(id int, secret string) response {
	s.t.Helper()
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(shopOrder(id)))
	r, err := s.send(http.MethodPost, "/in/shop/orders", shopOrder(id),
		"X-Shopify-Hmac-Sha256", base64.StdEncoding.EncodeToString(mac.Sum(nil)), "X-Shopify-Webhook-Id", fmt.Sprint(id))
	must(s.t, err)
	return r
}

func crmWithOneCustomer(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path != "/customers/buyer+0@example.com" {
		http.NotFound(w, r)
		return
	}
	_, _ = io.WriteString(w, `{"number":9007199254740993}`)
}

// addSlack makes the channel slack, which posts to the target over https.
func (s *server) addSlack(slack *target) {
	listener := httptest.NewTLSServer(slack)
	s.t.Cleanup(listener.Close)
	writeFile(s.t, s.dir, authorityFile, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: listener.Certificate().Raw})))
	s.call(http.MethodPut, "/api/notificationchannels/slack", fmt.Sprintf(`{"name":"Slack","type":"slack","config":{"WebhookUrl":%q}}`, listener.URL)).ok()
}

func TestShopOrdersReachTheERPAtItsRateThroughAnOutageAndAKill(t *testing.T) {
	t.Parallel()
	const orders, refused, rate = 6, 3, 2
	erp, slack := newTarget(t, always(http.StatusServiceUnavailable)), newTarget(t, always(http.StatusOK))
	flow := readExample(t, "shop-to-erp").with(t, map[string]config{
		"retry": {"Strategy": nil, "MaxRetries": fmt.Sprintf("{{ payload.id == %d ? 2 : 1000 }}", refused), "DeltaMilliseconds": 500},
		"erp":   {"BreakerFailures": 3, "BreakerOpenSeconds": 1.5},
	})
	flow = standIn(t, standIn(t, flow, "erp", erp), "crm", http.HandlerFunc(crmWithOneCustomer))
	s := serve(t, flowOf([]node{httpIn()}))
	s.addSlack(slack)
	s.call(http.MethodPut, "/api/secrets/SHOP_SECRET", fmt.Sprintf(`{"value":%q}`, shopSecret)).ok()
	s.call(http.MethodPost, "/api/flows/import", flow).ok()
	s.press("shop-to-erp/deploy")

	s.postAsShop(99, "another secret").is(http.StatusUnauthorized)
	for id := range orders {
		s.postAsShop(id, shopSecret).is(http.StatusAccepted)
	}
	eventually(t, "the breaker has opened and probed", func() bool { return erp.callCount() > 3 })
	erp.become(func(d delivery) (int, string) {
		if d.order == refused {
			return http.StatusUnprocessableEntity, "unknown article"
		}
		return http.StatusOK, ""
	})
	eventually(t, "the ERP is catching up", func() bool { return erp.callCount() > 6 })
	s.kill()
	s.start()
	s.postAsShop(0, shopSecret).is(http.StatusAccepted)
	nodes := s.settled("shop-to-erp")
	equal(t, "orders taken, delivered and given up", fmt.Sprint(nodes["queue"].Entered, nodes["retry"].Succeeded, nodes["retry"].GaveUp), "6 5 1")

	var arrivals []time.Time
	for _, d := range erp.deliveries() {
		added := []string{`"crm":{"number":9007199254740993},"newCustomer":false}`, `"crm":null,"newCustomer":true}`}[d.order%2]
		equal(t, "the order", d.body, strings.TrimSuffix(shopOrder(d.order), "}")+","+added)
		arrivals = append(arrivals, d.at)
	}
	for id := range orders {
		_, accepted := erp.seen(id)
		equal(t, fmt.Sprint("order ", id, " was accepted"), accepted > 0, id != refused)
	}
	// A busy machine can make the ERP notice one request late, but it cannot make a burst.
	slices.SortFunc(arrivals, time.Time.Compare)
	for i := range arrivals[rate+1:] {
		if span := arrivals[i+rate+1].Sub(arrivals[i]); span < time.Second {
			t.Errorf("the ERP got %d requests within %s", rate+2, span)
		}
	}
	equal(t, "the dead letter", s.payloadOf(s.onlyDeadLetter()), shopOrder(refused))
	eventually(t, "Slack is told", func() bool { return slack.callCount() > 0 })
	contains(t, slack.deliveries()[0].body, "Order 3 did not reach the ERP")
}
