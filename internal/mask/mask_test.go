package mask

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"
)

// secret is made up. Keys are put together from it, so that no scanner reports this file.
const secret = "q7Zt4Lm9Xw2Kd8Rb5Nc3Vh6Jp1Fy0GsA"

func TestSecretsAreMasked(t *testing.T) {
	for _, form := range []string{
		"sk-%", "key=sk-% and more", `{"a":"one\nsk-%"}`, `\u003eghp_%`, "github_pat_%.", "glpat-%", "xoxb-%", "AIza%", "hf_%", "npm_%",
		"https://example.com/hook/sk_live_%/x", "Authorization: Bearer %", "x-api-key: %", "--token %", "OPENAI_API_KEY=%\nPORT=1",
		`{"password": "%"}`, `{\"apiKey\":\"%\"}`, "aws_secret_access_key = %", "postgres://me:%@db/shop", "sk-% sk-%",
		"-----BEGIN RSA PRIVATE KEY-----%-----END RSA PRIVATE KEY-----", `"-----BEGIN PRIVATE KEY-----%"`,
	} {
		if got, want := Text(strings.ReplaceAll(form, "%", secret)), strings.ReplaceAll(form, "%", Hidden); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	for text, want := range map[string]string{
		"sk-ant-api03-" + secret + "-" + secret:                     "sk-" + Hidden,
		"AKIA" + strings.ToUpper(secret[:16]):                       "AKIA" + Hidden,
		"eyJ" + secret + "." + secret + "." + secret + ". Then":     "eyJ" + Hidden + ". Then",
		"-----BEGIN PRIVATE KEY-----\n" + secret + "\n" + secret:    "-----BEGIN PRIVATE KEY-----" + Hidden,
		"SECRET_KEY='" + secret[:10] + "/+" + secret + "' ./run.sh": "SECRET_KEY='" + Hidden + "' ./run.sh",
	} {
		if got := Text(text); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

// In each form, the secret stands between « and ».
func TestOrdinarySecretsAreMaskedWhateverTheirLength(t *testing.T) {
	for _, form := range []string{
		// Variables.
		"DB_PASSWORD=«abc»", "export SMTP_PASS=«letmein»\nPORT=25", "PGPASSWORD=«pg» psql -h db", "PASS=«x1»", "MYSQL_PWD=«root»",
		"ADMIN_PASSWORD=«a#b$c!d&e*f^g;h(i»\n", "JWT_SECRET=«shh» # For now.", `DB_PASSWORD="«two words»"`,
		"STRIPE_KEY='«abc»'", "MAILGUN_KEY=«0123abcd»", "SECRET_KEY_BASE=«f00»", "GH_TOKEN=«t0k» gh pr list", "API_KEY_2=«abc»",
		"DB_PASSWORD=«1234»", "DB_PASSWORD=«pass.word1»", "DB_PASSWORD=«$2b$12$abc»", "DB_PASSWORD=«password»", "DB_PASSWORD=«пароль»\r\n",
		"docker run -e POSTGRES_PASSWORD=«pg» -p 5432:5432 db", `sh -c "TOKEN=«abc» make"`, `printf 'A=1\nPASS=«abc»\nB=2'`,
		"     3→DB_PASSWORD=«abc»", "+REDIS_PASSWORD=«abc»", "ENV API_TOKEN=«abc»", `$env:API_KEY = "«abc»"`,
		// YAML, INI, TOML and properties.
		"db:\n  password: «swordfish»\n  port: 1", "  POSTGRES_PASSWORD: «postgres»", "- api_key: '«k»'", "token: «abc» # Mine.", "  pass: «hunter2»",
		"    12\t  client_secret: «abcdef»", "app.yml:3:  password: «swordfish»", "- name: DB_PASSWORD\n  value: «swordfish»", "password: «123456»",
		"password = «swordfish»", "     4→password = «swordfish»", "[github]\n\ttoken = «abc123»", `password = "«a\"b»"`, "spring.datasource.password=«sa»", "//registry.example/:_authToken=«abc-def»",
		"{user: me, password: «hunter2»}", "shop_key: «9f86d081884c7d659a2f»", "My password: «hunter2» is old.",
		// JSON.
		`{"password":"«a b&c»"}`, `{"db": {"dbPass": "«x»"}, "n": 1}`, `[{"name":"API_TOKEN","value":"«abc»"}]`, `Got {"clientSecret": "«abc»"}.`,
		`{"command":"mysql -u root -p«abc» shop"}`, `{"content":"A=1\nDB_PASSWORD=«abc»\nB=2"}`, `{"content":"{\"token\":\"«abc»\"}"}`,
		`{"argv":["mysql","-p«abc»"]}`, `["tool","--password","«abc»"]`, `{"a":1}` + "\nPASSWORD=«abc»", `{"content":"x\nSECRET=«cutshort»`,
		// Code with a literal.
		`password := "«abc»"`, `connect(user="me", password="«abc»")`, `'password' => '«abc»',`, `os.environ["API_KEY"] = "«abc»"`,
		// Flags.
		"tool --password «abc» run", "tool --password=«abc»", "tool --db-password '«a b»'", "tool --api-key «abc»", "mysql -h db -p«abc» shop",
		`mysqldump -p"«a b»"`, "sshpass -p «abc» ssh -p 22 host", "docker login -u me -p «abc» registry", "redis-cli -a «abc» ping",
		"curl -s \\\n  -u me:«a:b» https://example.com", "curl --user 'me:«abc»' x", "openssl rsa -passin pass:«abc»",
		// Headers.
		"Authorization: Basic «YTpi»", `curl -H "authorization: Bearer «abc»" x`, `{"Authorization":"Basic «YTpiYw==»"}`,
		"Proxy-Authorization: Basic «YTpi»", `curl -H 'X-Api-Key: «abc1»' x`, "OTEL_EXPORTER_OTLP_HEADERS=Authorization=Bearer «abc»",
		// URLs and connection strings.
		"postgres://me:«p@ss/w#r?d»@db:5432/shop", "redis://:«abc»@cache", "https://me:«a@b»@example.com/@scope/x", "amqp://me@example.com:«1/2»@mq",
		"https://example.com/?token=«abc»&page=2", "Server=db;User Id=me;Password=«abc»;Encrypt=true", "host=db password=«abc» dbname=shop",
		// Private keys, as tools show them.
		"     1→-----BEGIN PRIVATE KEY-----«\n     2→" + secret + secret + "\n     3→abc=\n     4→»-----END PRIVATE KEY-----",
		"-----BEGIN RSA PRIVATE KEY-----«\nProc-Type: 4,ENCRYPTED\n\n" + secret + secret + "\n»-----END RSA PRIVATE KEY-----\nDone.",
	} {
		text := strings.NewReplacer("«", "", "»", "").Replace(form)
		want := regexp.MustCompile("(?s)«.*?»").ReplaceAllString(form, Hidden)
		got := Text(text)
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
		if again := Text(got); again != got {
			t.Errorf("masking %q again gave %q", got, again)
		}
	}
}

func TestANumberThatIsAPasswordBecomesAString(t *testing.T) {
	if got := Text(`{"password": 123456, "port": 5432}`); got != `{"password": "[masked]", "port": 5432}` {
		t.Errorf("got %s", got)
	}
}

func TestNoCutShowsThePartOfASecret(t *testing.T) {
	text := "PASSWORD=" + strings.Repeat("z", 3000) + " clone https://me:zzzzzzzzzzzzzzzzzzzz@example.com/r " + strings.Repeat("and so on ", 200)
	for _, start := range []int{0, 3010} {
		for size := range 100 {
			if got := Before(text[start:], size)[:size]; strings.Contains(got, "z") {
				t.Fatalf("cut at %d: %q", size, got)
			}
		}
	}
}

func TestCodeThatNamesASecretIsKept(t *testing.T) {
	for _, text := range []string{
		"password := os.Getenv(name)", `password = os.environ["DB_PASSWORD"]`, "const token = await getToken();", "if password == other {",
		"Password: cfg.Password,", "Password: pw,", "\tpassword: string;", "password: str = None", "    self.password = password", "    token = next",
		"\tAF_KEY = 0xf", "PrivateKey: testP256Key,", "early = 1\n\tsecret = tls13.New(h)", "connect(user=user, password=password)", "def login(password=None):", "token: Token", "secret: Option<String>,", "Token::Ident",
		`fmt.Println("Password: ", p)`, `url := "?token=" + token + "&a=1"`, `printf("password=%s\n", p)`, `const keyName = "OPENAI_API_KEY"`,
		`API_KEY = "OPENAI_API_KEY"`, `API_KEY=os.getenv("K")`, "SECRET_KEY = settings.KEY",
		"DB_PASSWORD=$DB_PASSWORD", "TOKEN=$(cat file)", "password: ${{ secrets.DB }}", `PASSWORD="${1}"`, "API_KEY=<your key>",
		"DB_PASSWORD=\nDB_HOST=db", "DB_PASSWORD= DB_HOST=db make", "password:\n  type: string", "use_password: always", "PWD=/work/shop",
		"--- PASS: TestLogin2 (0.00s)", "PASS=0", "max_tokens: 4096", `{"input_tokens": 1234567, "key": "abc", "next_page_token": "x1"}`,
		"PRIMARY_KEY=id", "invalid token: expected a name", "password: required", "SSH_KEY=~/.ssh/id_ed25519",
		"mkdir -p build/out", "ssh -p 2222 host", "docker run -p 80:80 -u 1000:1000 web", "mysql -u root -p shop", "mysql -e x && mkdir -pv a",
		"docker login --password-stdin", "  --password string   the password", "use the --token flag", "tool --password $PASS", "--token TOKEN",
		"Authorization: Bearer $TOKEN", `"Authorization": "Bearer " + token`, "Authorization: Bearer TOKEN", "Basic usage is simple",
		"postgres://me:${PASSWORD}@db", "http://localhost:3000/@vite/client",
		"if strings.HasPrefix(l, `-----BEGIN PRIVATE KEY-----`) {\n\treturn x509.ParsePKCS8PrivateKey(l)\n}",
		"const (\n\thead = \"-----BEGIN PRIVATE KEY-----\"\n\tfoot = \"-----END PRIVATE KEY-----\"\n)",
		"It starts with -----BEGIN PRIVATE KEY----- and ends with -----END PRIVATE KEY-----.",
	} {
		if got := Text(text); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestTheShortestKeyIsFoundWhereverItStands(t *testing.T) {
	for _, filler := range []string{" ", "a b,", "é", "twelve_bytes "} {
		for size := range 60 {
			before := strings.Repeat(filler, size)[:size] + " "
			for _, after := range []string{"", " and some more words"} {
				if got := Text(before + "AKIA" + secret[:shortest-4] + after); got != before+"AKIA"+Hidden+after {
					t.Errorf("got %q", got)
				}
			}
		}
	}
}

func TestOrdinaryTextIsKept(t *testing.T) {
	for _, text := range []string{
		"task-" + secret, "toolu_01" + secret, `{"Turn":"0a1b2c3d-4e5f-4061-8071-2a3b4c5d6e7f"}`, "commit 3f786850e387550fdab836ed7e6dc881de23001b",
		"sk-learn-compatible-estimator-wrapper", "npm_config_registry_override_value", "hf_hub_download_with_retries",
		"token = tokenizer.nextSignificantToken()", "password: process.env.DATABASE_PASSWORD", "--key /etc/ssl/private/server-2026.pem",
		"https://example.com:8080/a@b", "ssh://git@example.com/shop", "mail dev@example.com", "a PRIVATE KEY----- in prose is only some words",
	} {
		if got := Text(text); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func FuzzJSONStaysJSON(f *testing.F) {
	for _, seed := range []string{
		"\nsk-" + secret, "x://a:b\"@c", "<token=" + secret, "-----BEGIN PRIVATE KEY-----\n" + secret + `\"`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		Text(text)
		encoded, _ := json.Marshal([]string{text, text})
		if masked := Text(string(encoded)); !json.Valid([]byte(masked)) {
			t.Fatalf("%s became %s", encoded, masked)
		}
	})
}

func BenchmarkText(b *testing.B) {
	source := strings.Repeat("\tif err := store.Append(ctx, blocks); err != nil { // See internal/store/sqlite/facts.go\n", 200)
	b.SetBytes(int64(len(source)))
	for b.Loop() {
		Text(source)
	}
}
