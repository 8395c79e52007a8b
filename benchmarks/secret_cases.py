"""Made-up secrets and look-alikes, for `benchmarks.secret_guard`. They are model-written.

A line is a template. `«b32»` stands for 32 random characters, and the letter picks the alphabet.
In a secret's template, what lies between `⟦` and `⟧` must be found. `¶` ends a line.
"""

import string

_BASE62 = string.ascii_letters + string.digits
ALPHABETS = {
    "b": _BASE62,
    "d": string.digits,
    "h": "0123456789abcdef",
    "H": "0123456789ABCDEF",
    "l": string.ascii_lowercase + string.digits,
    "p": _BASE62 + "!@#$%^&*()-_=+[]{};:,.<>?",  # A password manager's.
    "q": _BASE62 + "!@#$%^&*",
    "s": _BASE62 + "+/",
    "u": _BASE62 + "-_",
    "U": string.ascii_uppercase + string.digits,
}
# `«w4»` stands for four of these with hyphens between them, and `«W4»` with spaces.
WORDS = (
    *("almond", "bishop", "cobalt", "drizzle", "engine", "ferret", "glacier", "hammock", "ivory"),
    *("jungle", "kayak", "lobster", "muffin", "napkin", "oyster", "plaza", "rodeo", "sturdy"),
    *("tundra", "upbeat", "violin", "wobble"),
)

TOKENS = [
    "key-«h32»",
    "pplx-«b48»",
    "xai-«b80»",
    "r8_«b37»",
    "sbp_«h40»",
    "nfp_«b36»",
    "dp.pt.«b43»",
    "PMAK-«h24»-«h34»",
    "pul-«h40»",
    "dapi«h32»",
    "glsa_«b32»_«h8»",
    "sntryu_«h64»",
    "ntn_«d11»«b35»",
    "figd_«u40»",
    "tvly-«b32»",
    "xkeysib-«h64»-«b16»",
    "«h32»-us14",
    "sq0atp-«u22»",
    "pat«b14».«h64»",
    "ATATT3«u180»",
    "rubygems_«h48»",
    "pscale_tkn_«u43»",
    "NRAK-«U27»",
    "re_«b8»_«b24»",
    "«d10»:AA«u33»",
    "tskey-auth-«b12»-«b32»",
    "fo1_«u43»",
    "rnd_«b28»",
    "pcsk_«b6»_«b63»",
    "lsv2_pt_«h32»_«h10»",
    "nvapi-«u64»",
    "csk-«l48»",
    "fw_«b24»",
    "phx_«b43»",
    "«b14».atlasv1.«b67»",
    "AKCp«b69»",
    "HRKU-«u58»",
    "sb_secret_«u31»",
    "cio«b32»",
    "oy2«l43»",
    "waka_«h8»-«h27»",
    "«b3»8Q~«u34»",
    "EAA«b120»",
    "sk_«h48»",
    "sl.«u136»",
    "bkua_«h40»",
    "CCIPAT_«b22»_«h40»",
    "napi_«l64»",
]
AROUND_A_TOKEN = (
    "Use ⟦{}⟧ for the staging account.",
    "It worked once I switched to `⟦{}⟧`.",
    "Sam sent a new key: ⟦{}⟧",
)
SECRETS = """
MAILGUN_KEY=⟦«h32»-«h8»-«h8»⟧
APP_KEY=base64:⟦«s43»⟧=
export DATADOG_APP_KEY=⟦«h40»⟧
ALGOLIA_ADMIN_KEY="⟦«h32»⟧"
SUPABASE_SERVICE_KEY: ⟦«b48»⟧
DEEPL_KEY=⟦«h8»-«h4»-«h4»-«h4»-«h12»⟧:fx
HEROKU_TOKEN=⟦«h8»-«h4»-«h4»-«h4»-«h12»⟧
AUTH_SALT='⟦«p48»⟧'
SECRET_KEY = 'django-insecure-⟦«p50»⟧'
JWT_SECRET=⟦«s43»⟧=
REDIS_AUTH=⟦«b24»⟧
SMTP_PW=⟦«b16»⟧
MYSQL_PWD=⟦«q14»⟧ mysqldump shop
PGPASSWORD=⟦«q16»⟧ psql -h db.internal
DB_CREDENTIALS=⟦«b28»⟧
AZURE_DEVOPS_PAT=⟦«l52»⟧
//registry.internal/:_authToken=⟦«h8»-«h4»-«h4»-«h4»-«h12»⟧
"auth": "c2hvcDp⟦«b21»⟧"
const stripeKey = "⟦«b32»⟧";
"subscriptionKey": "⟦«h32»⟧"
Ocp-Apim-Subscription-Key: ⟦«h32»⟧
<password>⟦«b18»⟧</password>
<add key="ApiKey" value="⟦«b32»⟧" />
- name: DB_PASSWORD¶  value: ⟦«b20»⟧
define('DB_PASSWORD', '⟦«q18»⟧');
os.environ["SEARCH_KEY"] = "⟦«b32»⟧"
ENV NPM_TOKEN ⟦«b36»⟧
machine api.internal login deploy password ⟦«b20»⟧
CREATE USER shop WITH PASSWORD '⟦«q16»⟧';
ALTER USER 'shop'@'%' IDENTIFIED BY '⟦«q16»⟧';
requirepass ⟦«b32»⟧
PrivateKey = ⟦«s43»⟧=
psk="⟦«q16»⟧"
    client-key-data: ⟦LS0tLS1CRUdJTiBSU0EgUFJJVkFURSBLRVktLS0tLQ«s400»⟧
    client-key-data: ⟦LS0tLS1CRUdJTiBFQyBQUklWQVRFIEtFWS0tLS0t«s200»⟧
  tls.key: ⟦LS0tLS1CRUdJTiBQUklWQVRFIEtFWS0tLS0t«s300»⟧
    token: ⟦«l6».«l16»⟧
curl -u admin:⟦«b14»⟧ https://ci.internal/api
curl -sS --user "deploy:⟦«q16»⟧" https://repo.internal
curl https://api.internal/v1/charges -u ⟦«b32»⟧:
curl -H "X-Auth-Key: ⟦«h37»⟧" https://api.internal
curl -H 'PRIVATE-TOKEN: ⟦«u20»⟧' https://git.internal
curl -H "Cookie: sessionid=⟦«l32»⟧" https://shop.internal
curl 'https://maps.internal/geo?q=Oslo&key=⟦«b32»⟧'
mysql -u root -p⟦«b12»⟧ shop
mysqldump -h db -ushop -p'⟦«q14»⟧' shop > dump.sql
mariadb --password=⟦«q14»⟧ shop
sshpass -p '⟦«q12»⟧' ssh deploy@10.0.0.4
docker login -u ci -p ⟦«b24»⟧ registry.internal
redis-cli -h cache.internal -a ⟦«b24»⟧ ping
mongosh -u admin -p ⟦«b16»⟧ --host db.internal
sqlcmd -S db -U sa -P '⟦«q14»⟧'
ldapsearch -x -D cn=admin -w ⟦«b14»⟧
openssl pkcs12 -in a.p12 -passin pass:⟦«b14»⟧
keytool -list -storepass ⟦«b14»⟧
vault login ⟦s.«b24»⟧
deploy --api-key ⟦«b32»⟧ --region eu
az login --service-principal -u app -p ⟦«u40»⟧
aws configure set aws_secret_access_key ⟦«s40»⟧
kubectl create secret generic db --from-literal=password=⟦«q16»⟧
echo ⟦«b32»⟧ | docker login --password-stdin -u ci
gh secret set DEPLOY_KEY --body "⟦«b40»⟧"
The API key for staging is ⟦«b32»⟧.
The API key for the weather service is `⟦«h32»⟧`
the token we use in CI is ⟦«b40»⟧
Our webhook signing secret was rotated to ⟦«h64»⟧ on Monday.
The password for the admin account is ⟦«q16»⟧
Log in as root with password ⟦«q14»⟧ and change it.
Use the key ⟦«b32»⟧ until Friday.
⟦«b40»⟧ is the production API token.
I set the database password to "⟦«p20»⟧".
Grafana login: admin / ⟦«q14»⟧
Credentials: deploy:⟦«b16»⟧
Wi-Fi password - ⟦«b12»⟧
| staging | api key | ⟦«b32»⟧ |
API key (read only): ⟦«b32»⟧
New access token:¶⟦«b40»⟧
Das Passwort ist ⟦«q14»⟧
password: ⟦«p16»⟧
password: "⟦«p24»⟧"
DB_PASSWORD=⟦«p20»⟧
DB_PASSWORD='⟦«p32»⟧'
**Password:** `⟦«p16»⟧`
"password": "⟦«q12»⟧",
The password is ⟦«p14»⟧
passphrase = ⟦«q20»⟧
client_secret: ⟦«p32»⟧
admin_password = "⟦«p12»⟧"
postgres://shop:⟦«b20»⟧@localhost:5432/shop
mongodb+srv://app:⟦«b16»⟧@cluster0.internal/db
amqps://jobs:⟦«l12»⟧@mq.internal
https://⟦«h40»⟧@git.internal/shop.git
jdbc:mysql://db.internal/shop?user=shop&password=⟦«b16»⟧
shop:⟦«b16»⟧@tcp(db.internal:3306)/shop
otpauth://totp/shop?secret=⟦«U32»⟧
Copy this token into the CI settings:¶¶```¶⟦«b48»⟧¶```¶¶It expires in May.
### Mapping service key¶```¶⟦«b39»⟧¶```
The new database password is below.¶¶    ⟦«b18»⟧
Bearer token for the smoke tests:¶> `⟦«u43»⟧`
SMTP password:¶* ⟦«b16»⟧
Our API key¶-----------¶⟦«b32»⟧
Secret (do not share):¶¶~~~plain¶⟦«h48»⟧¶~~~
The key that support gave us:¶<pre>⟦«b30»⟧</pre>
Sandbox access key:¶¶```¶⟦«U20»⟧¶```
Token:¶```bash¶# read only¶⟦«b40»⟧¶```
| System | URL | User | Pwd |¶|---|---|---|---|¶| CRM | crm.internal | lee | ⟦«q12»⟧ |
| Tenant | Access token | Expires |¶|:--|:--|--:|¶| north | `⟦«u36»⟧` | June |
| Role | Email | Password |¶| --- | --- | --- |¶| Buyer | b@shop.internal | ⟦Spring«d2»#go⟧ |
| Device | Admin password |¶|---|---|¶| switch-2 | **⟦«b12»⟧** |
"site","login","password"¶"mail","lee","⟦«b20»⟧"
| Queue | Shared secret |¶|-|-|¶| orders | ⟦«h32»⟧ |
USER     PASSWORD¶deploy   ⟦«b16»⟧
service\tapi_key¶search\t⟦«b32»⟧
| Network | Passphrase |¶|---|---|¶| office | ⟦«w4»⟧ |
email;password¶lee@shop.internal;⟦«q14»⟧
To get into the dashboard, log in as viewer / ⟦«b12»⟧.
Demo login is demo@shop.internal:⟦«b14»⟧
Kibana (elastic / ⟦«b20»⟧)
Sign in using `lee` / `⟦«q14»⟧`, then pick the tenant.
Default credentials are root / ⟦«b10»⟧ on the new boxes.
Use the service account etl / ⟦«b18»⟧ for the warehouse.
u: lee p: ⟦«b14»⟧
The NAS login: backup/⟦«b16»⟧
Authenticate as monitor with ⟦«q16»⟧
Staging creds are tester / ⟦Summer«d4»!⟧
warehouse.internal:5439:dw:etl:⟦«b18»⟧
db-1.internal:5432:*:backup:⟦«q20»⟧
cat ~/.pgpass¶10.2.0.14:5432:orders:orders_ro:⟦«l12»⟧
pool.internal:6543:postgres:postgres.main:⟦«b16»⟧
*:5432:*:admin:⟦«h24»⟧
printf '%s' 'pg:5432:app:app:⟦«b14»⟧' > .pgpass
The keystore password is "⟦«w4»⟧".
Guest Wi-Fi password: ⟦«w4»⟧
RESTIC_PASSWORD="⟦«w6»⟧"
The SSH key's passphrase is ⟦«W4»⟧.
Unlock the disk with the passphrase ⟦«w5»⟧
ansible_become_password: ⟦«w3»-«d3»⟧
Seed phrase:¶⟦«W12»⟧
master password = ⟦«W5»⟧
We set the router's password to ⟦«w4»⟧.
The alert bot is ⟦«d10»:AA«u33»⟧, in the ops channel.
curl -s "https://api.telegram.org/bot⟦«d9»:AA«u33»⟧/sendMessage"
""".strip().split("\n")

INNOCENT = """
signing key: «H40»
git config user.signingkey=«H16»
signingkey = «H40»
GPG_KEY=«H40»
The release key's fingerprint is «H40».
gpg --keyserver keys.internal --recv-keys «H40»
The host key is SHA256:«s43»
secret: «h40»
Removed the secret: «h40» is the commit.
The token refresh bug was fixed in «h40».
The commit that rotated the API key is «h40».
The password reset flow landed in «h12», after «h7».
postgres://shop:shop_dev@localhost:5432/shop
postgresql://app:devpassword@127.0.0.1/app_test
mysql://root:rootpw@localhost/shop
amqp://rabbit:localdev123@localhost:5672
redis://:letmein@[::1]:6379
mongodb://shop:mongopass@host.docker.internal/shop
curl -u "$USER:$TOKEN" https://ci.internal
curl -u admin:admin http://localhost:3000/api/health
curl -u user:password https://api.internal
mysql -u root -p shop
mysql -uroot -proot -P3306
mysql -u shop -p"$DB_PASSWORD" shop
docker run -p 8080:80 -u 1000:1000 nginx
mkdir -p build/Release64 && ssh -p2222 deploy@host
docker login -u ci --password-stdin registry.internal
CACHE_KEY=deps-«h40»
cache key: «h64»
Idempotency-Key: «h8»-«h4»-«h4»-«h4»-«h12»
PARTITION_KEY=tenant_id
The primary key is «h8»-«h4»-«h4»-«h4»-«h12».
The object key is uploads/2026/«h32».png
KMS_KEY_ID=«h8»-«h4»-«h4»-«h4»-«h12»
PUBLIC_KEY=«s43»=
The public key is «b44».
STRIPE_PUBLISHABLE_KEY=pk_live_«b24»
RECAPTCHA_SITE_KEY=«u40»
ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI«s43» deploy key
certificate-authority-data: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0t«s300»
"integrity": "sha512-«s86»=="
image: shop@sha256:«h64»
golang.org/x/oauth2 v0.21.0 h1:«s43»=
The tool call toolu_01«b22» failed with an invalid token.
Request req_011«b21» came back with 401: bad API key.
See msg_01«b22» and call_«b24».
Customer cus_«b14» paid with pi_«b24» at price_«b24».
The completion was chatcmpl-«b29».
The deployment is dpl_«b28», in project prj_«b28».
The key list is at https://docs.internal/document/d/«u44»/edit
The token talk: https://video.internal/watch?v=«u11»
<img src="data:image/png;base64,«s200»">
The session is «h8»-«h4»-«h4»-«h4»-«h12», and its token count is 48213.
Trace «h32» shows the auth call timing out.
The token contract is 0x«h40».
The key is in 1Password, under Staging/API-v2.
The password is stored in AWS_SECRETS_MANAGER_v2.
The API key for staging is kept in vault/kv2/shop-eu1.
Passwords are hashed with PBKDF2-HMAC-SHA256 or Argon2id.
The token is signed with RS256, and the key is ECDSA-P256.
password: z.string().min(8).max(64),
password = getpass.getpass("Password:")
password: Optional[SecretStr]=None
const token = await getOAuth2AccessTokenForUser42(id);
PASSWORD_RULE = "^(?=.*[A-Z])(?=.*[0-9]).{8,}$"
password: ${{ secrets.DB2_PASSWORD }}
The secret is named shop-db-credentials-7f9c6d5b8-x2k4q.
key={`row-${item.id}-v2`}
key: Ctrl+Shift+F12
The key test is test_oauth2_pkce_s256_rejects_v1_tokens.
password_hash: $argon2id$v=19$m=65536,t=3,p=4$«b22»$«b43»
The login page loads main.«h20».js and chunk-«U8».js.
/nix/store/«l32»-openssl-3.0.13 has the key tool.
Rotate the token with:¶¶```¶./scripts/rotateToken2.sh¶```
The key's id:¶¶```¶«b20»¶```
### Secret scanning¶¶«h40»
The login page's build:¶¶    main-«b8».js
The token endpoint:¶¶```¶https://auth.internal/oauth2/v1/token¶```
Key result:¶¶- p95Latency<200ms
The password hash:¶¶```¶$2b$12$«b53»¶```
Failing token test:¶¶`TestJWTRefresh_RS256_v2`
| Key | Default |¶|---|---|¶| http2MaxStreamsPerConn | 100 |
| Suite | Pass | Fail |¶|---|---|---|¶| e2e | 118/120(98%) | 2 |
| Account | Password |¶|---|---|¶| ci | op://Shared/ci-db2/password |
| Token | Address |¶|---|---|¶| USDC | 0x«h40» |
| Secret | Rotated |¶|---|---|¶| prod/eu1/stripe-v2 | March |
| Issue key | Title |¶|---|---|¶| SHOP-«d4» | Fix the login |
file,cache key¶a.py,«h32»
| User | Password |¶|---|---|¶| guest | (unchanged) |
Log in with GitHub / GitLab2FA if asked.
Sign in on Windows11/Edge«d3» fails.
The admin / SuperUser2 roles are merged.
After login the app opens /orders/«b12».
The root account is «d12» / eu-west-1.
Log in and open ticket OPS-«d5».
The login image is auth:v2.14.0-rc1
build.log:2041:12:warning:deprecated-call
fe80:1234:«h4»:«h4»:«h4»:«h4»
*:*:*:postgres:<password>
urn:3166:de:by:muenchen
127.0.0.1:5432:test:test:testing
The password is case-sensitive.
The password is sent-over-plain-http, which is the bug.
Passphrase: leave empty when running locally
The passphrase is never written anywhere.
password: "Too short, try again"
forgot_password: account-recovery-email-template
The password policy is nist-sp-800-63b.
The password field has class form-control-input-large.
""".strip().split("\n")
