package probe

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
	"unicode"

	lru "github.com/hashicorp/golang-lru/v2"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/check"
	"imagetrack.dev/imagetrack/internal/failure"
	"imagetrack.dev/imagetrack/internal/fault"
	"imagetrack.dev/imagetrack/internal/netguard"
	"imagetrack.dev/imagetrack/internal/plaintext"
	"imagetrack.dev/imagetrack/internal/secrets"
)

const (
	queryTimeout = 15 * time.Second
	maxAnswer    = 2 << 20
	maxPools     = 64
	// maxRemoteText bounds what a message quotes from a server, in characters.
	maxRemoteText = 200
	// secretAge is how long a Secret is used before it is read again.
	secretAge = 10 * time.Second
)

var errNoAnswer = errors.New("no usable answer")

// querier sends instant queries.
type querier struct {
	secrets *secrets.Store
	guard   netguard.Guard
	timeout time.Duration
	// pools are by the hash of their TLS material.
	pools *lru.Cache[[sha256.Size]byte, *netguard.Transport]
}

func newQuerier(store *secrets.Store, guard netguard.Guard) *querier {
	closeIdle := func(_ [sha256.Size]byte, pool *netguard.Transport) { pool.CloseIdleConnections() }
	pools, _ := lru.NewWithEvict(maxPools, closeIdle) // It fails only for a size below one.
	return &querier{secrets: store, guard: guard, timeout: queryTimeout, pools: pools}
}

func (q *querier) ask(ctx context.Context, namespace string, query check.Query) check.Sample {
	ctx, cancel := context.WithTimeout(ctx, q.timeout)
	defer cancel()
	sample, err := q.exchange(ctx, namespace, query)
	if err != nil {
		return check.Sample{Problem: fault.Explain(err, v1alpha1.ReasonCheckUnknown)}
	}
	return sample
}

func (q *querier) exchange(ctx context.Context, namespace string, query check.Query) (check.Sample, error) {
	var secret map[string][]byte
	if ref := query.Spec.SecretRef; ref != nil {
		var err error
		if secret, err = q.secrets.Data(ctx, namespace, ref.Name, time.Now().Add(-secretAge)); err != nil {
			return check.Sample{}, err
		}
	}
	pool, err := q.pool(netguard.TLS{CA: secret["ca.crt"], Cert: secret["tls.crt"], Key: secret["tls.key"]})
	if err != nil {
		return check.Sample{}, err
	}
	request, err := newRequest(ctx, query)
	if err != nil {
		return check.Sample{}, err
	}
	if err := authorise(request, secret); err != nil {
		return check.Sample{}, err
	}
	server, advice := "Prometheus at "+request.URL.Host, netguard.Advice{Kind: errNoAnswer, Secret: "the Secret that secretRef names"}
	// Without a client, no redirect can carry the credentials elsewhere.
	response, err := pool.RoundTrip(request)
	if err != nil {
		return check.Sample{}, advice.Explain(server, err)
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxAnswer+1))
	switch {
	case err != nil:
		return check.Sample{}, advice.Explain(server, err)
	case len(body) > maxAnswer:
		return check.Sample{}, invalid("its result is larger than the limit of %d MiB: aggregate it, as with max or sum", maxAnswer>>20)
	default:
		return readAnswer(server, response.StatusCode, body)
	}
}

func (q *querier) pool(material netguard.TLS) (*netguard.Transport, error) {
	key := sha256.Sum256(fmt.Appendf(nil, "%q", material))
	if pool, ok := q.pools.Get(key); ok {
		return pool, nil
	}
	pool, err := q.guard.Transport(material)
	if err == nil {
		q.pools.Add(key, pool)
	}
	return pool, err
}

// newRequest is a POST, since a pattern of many pods is too long for a URL.
func newRequest(ctx context.Context, query check.Query) (*http.Request, error) {
	form := url.Values{"query": {query.Text}}
	if !query.Before.IsZero() {
		form.Set("time", strconv.FormatInt(query.Before.Unix(), 10))
	}
	target := strings.TrimRight(query.Spec.URL, "/") + "/api/v1/query"
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, target, strings.NewReader(form.Encode()))
	if err != nil {
		return nil, invalid("its url is malformed: write http[s]://HOST[:PORT][/PATH]")
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	request.Header.Set("User-Agent", "imagetrack")
	// This lets the request be sent again if the server has closed an idle connection.
	request.Header["Idempotency-Key"] = nil
	return request, nil
}

func authorise(request *http.Request, secret map[string][]byte) error {
	value := func(key string) string { return strings.TrimRight(string(plaintext.Decode(secret[key])), "\r\n") }
	token := strings.TrimSpace(value("bearerToken"))
	switch {
	case strings.ContainsFunc(token, unicode.IsControl):
		return fault.Error{Reason: v1alpha1.ReasonInvalidSecret, Message: "its bearerToken has more than one line: store the token alone"}
	case token != "":
		request.Header.Set("Authorization", "Bearer "+token)
	case value("username") != "":
		request.SetBasicAuth(value("username"), value("password"))
	case secret != nil && value("ca.crt")+value("tls.crt") == "":
		return fault.Error{
			Reason: v1alpha1.ReasonInvalidSecret, Message: "its Secret has no use: add bearerToken, username and password, or ca.crt",
		}
	}
	return nil
}

func invalid(format string, args ...any) error {
	return fault.Error{Reason: v1alpha1.ReasonInvalidCheck, Message: fmt.Sprintf(format, args...)}
}

// answer is the envelope of Prometheus's API.
type answer struct {
	Status, ErrorType, Error string
	Warnings                 []string
	Data                     struct {
		ResultType string
		Result     json.RawMessage
	}
}

// readAnswer quotes a server only on the query itself: what it says of an outage differs each time.
func readAnswer(server string, status int, body []byte) (check.Sample, error) {
	var a answer
	understood := json.Unmarshal(body, &a) == nil && a.Status != ""
	switch {
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return check.Sample{}, fault.Error{Reason: v1alpha1.ReasonAuthenticationFailed, Message: fmt.Sprintf(
			"%s answered %d: put a bearerToken, or a username and password, that it accepts in the check's Secret", server, status)}
	case understood && (a.ErrorType == "bad_data" || a.ErrorType == "execution"):
		return check.Sample{}, invalid("%s refuses its query (%s): correct the query", server, plaintext.Line(a.Error, maxRemoteText))
	case status == http.StatusTooManyRequests, status >= http.StatusInternalServerError:
		return check.Sample{}, failure.New(errNoAnswer, "%s answered %d: if it lasts, check its log", server, status)
	case !understood || a.Status != "success":
		return check.Sample{}, invalid("%s answered %d, and not as its API does: check the url", server, status)
	}
	for _, warning := range a.Warnings {
		// Some versions put their remarks on style among the warnings.
		if !strings.HasPrefix(warning, "PromQL info") {
			return check.Sample{}, failure.New(errNoAnswer, "%s warns that the result may be wrong or incomplete (%s): mend that",
				server, plaintext.Line(warning, maxRemoteText))
		}
	}
	return readResult(a.Data.ResultType, a.Data.Result)
}

// point is a time and a number in quotes.
type point [2]json.RawMessage

func readResult(kind string, result json.RawMessage) (check.Sample, error) {
	var series []struct{ Value point }
	var err error
	switch kind {
	case "vector":
		err = json.Unmarshal(result, &series)
	case "scalar":
		series = make([]struct{ Value point }, 1)
		err = json.Unmarshal(result, &series[0].Value)
	default:
		return check.Sample{}, invalid("its query gives a %.20q, not a vector or a scalar: wrap a range in a function such as rate", kind)
	}
	notNumbers := invalid("its result is not plain numbers: reduce a histogram, as with histogram_quantile")
	if err != nil {
		return check.Sample{}, notNumbers
	}
	sample := check.Sample{Low: math.Inf(1), High: math.Inf(-1)}
	for _, one := range series {
		switch value, err := strconv.ParseFloat(strings.Trim(string(one.Value[1]), `"`), 64); {
		case err != nil:
			return check.Sample{}, notNumbers
		case math.IsNaN(value):
			sample.NaN = true
		default:
			sample.Series++
			sample.Low, sample.High = min(sample.Low, value), max(sample.High, value)
		}
	}
	return sample, nil
}
