const assert = require('node:assert/strict');
const { maskArguments } = require('../../dist/analysis/secrets/mask');
const { NameMasker } = require('../../dist/analysis/secrets/titles');
const { labeller, splitAtNul } = require('../../dist/sampling/decode/labels');

const lines = (text) => text.trim().split(/\s*\n\s*/);
/** A secret is written «so». */
const plain = (text) => text.replace(/[«»]/g, '');
const hidden = (text) => text.replace(/«[^»]*»/g, '***');

describe('secrets', () => {
  const masked = [
    [['--password=two words'], ['--password=***']],
    [
      ['--api-key', 'abc', '--port', '80'],
      ['--api-key', '***', '--port', '80'],
    ],
    [
      ['-var', 'token=abc', '-var=db_password=a b'],
      ['-var', 'token=***', '-var=db_password=***'],
    ],
    [
      ['-Dspring.datasource.password=abc', 'PGPASSWORD=abc'],
      ['-Dspring.datasource.password=***', 'PGPASSWORD=***'],
    ],
    [['postgres://bob:p@ss@db:5432/x'], ['postgres://bob:***@db:5432/x']],
    [
      ['https://0123456789abcdef0123@host/x', 'ssh://git@host'],
      ['https://***@host/x', 'ssh://git@host'],
    ],
    [['https://host/x?a=1&access_token=abc'], ['https://host/x?a=1&access_token=***']],
    [
      ['-c', 'TOKEN=abc make; login --password "a b" --user x'],
      ['-c', 'TOKEN=*** make; login --password *** --user x'],
    ],
    [
      ['-c', `curl -H 'Authorization: Bearer abc' -u bob:abc host`],
      ['-c', `curl -H 'Authorization: ***' -u bob:*** host`],
    ],
    [
      ['-c', `terraform apply -var 'token=a b' -auto-approve`],
      ['-c', `terraform apply -var 'token=***' -auto-approve`],
    ],
    [
      ['-H', 'X-Api-Key: abc'],
      ['-H', 'X-Api-Key: ***'],
    ],
    [
      ['+ password    = "a b"', '<SecretAccessKey>abc</SecretAccessKey><Id>7</Id>'],
      ['+ password    = ***', '<SecretAccessKey>***</SecretAccessKey><Id>7</Id>'],
    ],
    [
      ['[]string{"p", "--token", "abc"}', '["--password","abc","--auth","--port"]'],
      ['[]string{"p", "--token", ***}', '["--password",***,"--auth","--port"]'],
    ],
    [['{"user":"bob","clientSecret":"a\\"b","n":1}'], ['{"user":"bob","clientSecret":***,"n":1}']],
    [
      ['mysql', '-uroot', '-pabc', 'db'],
      ['mysql', '-uroot', '-p***', 'db'],
    ],
    [
      ['--rsh=sshpass -p abc ssh', '-o', 'ProxyCommand=sshpass -p abc ssh', '--health-cmd=redis-cli -a abc ping'],
      ['--rsh=sshpass -p *** ssh', '-o', 'ProxyCommand=sshpass -p *** ssh', '--health-cmd=redis-cli -a *** ping'],
    ],
    [
      ['-u', 'bob:abc'],
      ['-u', 'bob:***'],
    ],
    [
      [`ghp_${'a'.repeat(36)}`, `AKIA${'A'.repeat(16)}`],
      ['***', '***'],
    ],
  ];
  for (const [args, expected] of masked) {
    it(`masks ${args.join(' ')}`, () => assert.deepEqual(maskArguments(['tool', ...args]).slice(1), expected));
  }

  it('leaves other arguments alone', () => {
    const argv = [
      'git',
      '--author=bob',
      '--token-file',
      '/run/t',
      '--password-stdin',
      '--key=2',
      '--user',
      '1000:1000',
      'bypass=1',
      '',
      'https://host:80/a@b',
    ];
    assert.deepEqual(maskArguments(argv), argv);
  });

  const commands = lines(String.raw`
    psql postgres://me@corp.test:«hunter2»@db/x
    psql postgres://me:«ab/cd+e»@db/x redis://:«hunter2»@db
    pip install -i https://aws:«${'x'.repeat(2000)}»@host/simple
    app app:«hunter2»@tcp(db:3306)/x --dsn=app:«p@s:s/w»@unix(/run/db)/x app:«hunter2»@/x
    app :«hunter2»@tcp(db)/x app:«hunter2»@[::1]:5432/x postgres://me:«12?a;b»@db/x
    curl -x bob:«hunter2»@proxy:8080 host
    app jdbc:oracle:thin:scott/«tiger»@db:1521/x
    app jdbc:sqlserver://db:1433;user=me@corp;password=«hunter2»
    redis-server --requirepass «hunter2» --masterauth «hunter2» --port 6379
    redis-cli -h mysql -p 6379 -a «hunter2» ping
    redis-cli AUTH «hunter2»
    redis-cli config set requirepass «hunter2»
    mongodump -u bob -p «hunter2» -d x
    sudo /opt/tools/mongorestore -p«hunter2»
    docker exec db mysqldump -uroot -p«hunter2» x
    mysql5.7 -p«hunter2»
    mysql_upgrade -p«hunter2»
    any login -p «hunter2»
    curl -sJu «0123456789abcdef:» host
    env PASSWORD2=«hunter2» app
    mysql -Nsp«hunter2» x
    sshpass -p «hunter2» ssh -p 22 host
    sshpass -p«-x1» scp -p a host:b
    docker --config c login -u bob -p «hunter2» host
    helm registry login host -p «hunter2»
    ldapsearch -D cn=admin -xw «hunter2» -b dc=x
    openssl enc -k «hunter2» -in a
    openssl rsa -passin pass:«hunter2» -in a
    keytool -storepass «hunter2» -keypass «hunter2» -keyalg RSA -keysize 2048
    java -Dpass=«hunter2» -Djavax.net.ssl.keyStorePassword=«hunter2» -Dapi.key.prod=«hunter2» -jar a.jar
    sqlcmd -U sa -P «hunter2»
    7z a -p«hunter2» a.7z
    smbclient -U bob%«hunter2» //host/x
    sqlplus scott/«tiger@db»
    curl -su a:«hunter2» host
    curl -fsSLua:«1234» -b id=«hunter2» host
    curl --user me@corp.test:«hunter2» https://host/x?key=«hunter2»
    env KEY=«hunter2» API_KEY_PROD=«hunter2» DB_PASS_2=«hunter2» STRIPE_KEY_ACME=«hunter2» SSHPASS=«hunter2» app
    app --key «hunter2» --key=«/Ab3+x==» --key «123456» --password «-x1» --accesskey «hunter2»
    aws configure set aws_secret_access_key «hunter2»
    npm config set //host/:_authToken «hunter2»
    psql postgres://me@corp.test:«ab/cd»@db/x
    env API_KEYS=«a,b» SECRETS=«hunter2» CREDS=«a:b» GITHUB_PAT=«hunter2» MAX_TOKENS=4096 app --sshkey «hunter2»
    docker run --entrypoint=mysql image -p«hunter2»
    ./mysql_backup.sh -p«hunter2»
    docker-login -p «hunter2»
    gcc -DAPI_KEY=«hunter2» -DUSE_AUTH main.c -lsecret-1 -lpthread -o login -pthread -pipe
    gh secret set NAME --body «hunter2»
    app {"key":«"hunter2"»,"tokens":2,"secret":«["a","b"]»,"dsn":"app:«hunter2»@tcp(db)/x"}
    app [{"name":"DB_PASSWORD","value":«"hunter2"»}] ["mysql","-p«hunter2»","x"]

    mkdir -p x
    ssh login -p 22
    env PATH=/usr/bin:/opt/node@20/bin:/bin NODE_PATH=/a/b@1.2.3/c:/a/d@2.0.0/c make -j8 -p PASS=1
    java -cp a.jar:/work/job@2/b.jar Main
    docker run -v data:/work/job@tmp/x image
    pytest -k password -p no:cacheprovider tests/token.py::test_a
    cc -o mysql_test a.c -pthread -pipe
    ssh -p 22 -i ~/.ssh/key -o StrictHostKeyChecking=no git@host
    sshpass -e ssh -p 22 host
    sshpass -f file rsync -p a b
    sort --key 2 --key=2,3n -k 1.2 -u a
    docker run --name mongo -p 27017:27017 -p 80:80 -u 1000:1000 mongo
    docker run -p 80 nginx:1.25@sha256:0123456789abcdef
    docker exec mongo mkdir -p x
    skopeo inspect docker://alpine:3@sha256:0123456789abcdef docker://alpine:latest
    git clone git@host:repo ssh://git@host:22/repo git+ssh://git@host:org/repo.git@v1
    rsync -u host:/a me@host:/b
    mysql -u root -p db -P 3306
    find /var/lib/mysql -print
    vault login -path=ldap
    app --key-file path --key ./a --key client.pem --key /etc/tls/a --key-size 2048 --sort-key name --key-id 7abc
    env KEYBOARD=us PWD=/home/bob MONKEY=see SSH_AUTH_SOCK=/tmp/a GIT_ASKPASS=true npm_config_registry_mirror=x app
    ffmpeg --passes 2 -pass 1 --bypass cache -af highpass=200
    g++ -I/usr/include/mysql -pthread -DHAVE_GETPASS=1 -DKEY_MAX=512 -Rpass=inline -Wno-sign-compare -o mysql_test a.cc
    terraform init -backend-config=key=prod/terraform.tfstate -var region=eu -target=aws_kms_key.main
    nomad executor {"LogFile":"/tmp/a/executor.out","LogLevel":"debug"}
    nomad agent -bind=0.0.0.0 -servers=10.0.0.1:4647 -meta key=value
    npm install @scope/pkg@1.2.3 alias@npm:@scope/pkg@^1 npm:pkg@1.2.3
    aws ec2 create-tags --tags Key=Name,Value=web [{"Key":"Name","Value":"web"}]
    gcloud add --member user:bob@corp.test jdbc:oracle:thin:@db:1521/x http://[::1]:80
    ssh -o PasswordAuthentication=no host git log --show-signature HEAD
    sort --key=2R --key 2i --secrets ./folder
    ansible-playbook --ask-become-pass site.yml`);
  for (const command of commands) {
    it(`gives ${hidden(command)}, as arguments, as a script and as a title`, () => {
      assert.deepEqual(maskArguments(plain(command).split(' ')), hidden(command).split(' '));
      assert.equal(maskArguments(['sh', '-c', plain(command)])[2], hidden(command));
      assert.deepEqual(maskArguments([plain(command)]), [hidden(command)]);
    });
  }

  const scripts = [
    'app --password \\\n  «hunter2» \\\n  --port 80',
    'app --password\\\r\n\t«hun\\\nter2» --port 80',
    'mongodump \\\n  -p \\\n  «hunter2»\nls -p x',
    ...lines(String.raw`
      app "--password" «"a b"» '--token=«a b»' --port 80
      app --password «'it'\''s so'» "token=«a\" b»" x
      mysql -e 'select 1; select 2' -p«'a b'» x; ls -pl
      mongodump -p «hunter2»; ls -p x && mongodump | tar -p x
      ssh host "mysql -e 'a; b' -p«hunter2»" && ls -pl
      ssh host "app --password «\"a b\"» --port 80"
      x=$(curl -su 'a:«b c»' host); curl -u"a:«b c»" host
      curl -H "X-Api-Key: «a b»" -H 'Cookie: «a=b; c=d»' -d "{\"password\": «\"a b\"»}" host
      isql "Driver=x;UID=bob;PWD=«{a b;c}»" 'Server=db; Password=«a b»;'
      psql -c "alter user bob with password «'a b'»" && mysql -e "create user a identified by «'b'»"
      cd x && echo «hunter2» | docker login -u bob --password-stdin
      docker run -u $(id -u):$(id -g) -u "$(id -u):$(id -g)" x
      rsync --rsh="sshpass -p «hunter2» ssh" a b && docker run --health-cmd='mysqladmin ping -p«hunter2» -s' image
      diff <(mysql -p«hunter2» x) a; [ x$(redis-cli -a «hunter2» ping) = x ]
      execSync('mysql -p«hunter2» x'); system("curl -su a:«hunter2» x"); {"cmd":"sshpass -p «hunter2» ssh"}
      echo can't find key: name`),
  ];
  for (const script of scripts) {
    it(`gives ${JSON.stringify(hidden(script))} in a script`, () =>
      assert.equal(maskArguments(['sh', '-c', plain(script)])[2], hidden(script)));
  }
});

describe('a secret in a title', () => {
  const nameOf = (title) => Buffer.from(title).subarray(0, 15).toString();
  const cases = [
    ['app --key hunter2hunter2', 'app --key ***', 'app'],
    ['app token=hunter2 x', 'app token=***', 'app'],
    ['w redis://:hunter2hunter2@db', 'w redis://:***', 'w'],
    ['w redis://:hunter2', 'w redis://:***', 'w'],
    ['w app:hunter2hunter2@tcp(db)/x', 'w app:***', 'w'],
    ['w app:hunter2éé€@tcp(db)/x', 'w app:***', 'w'],
    ['w app:*hunter2hunter2@tcp(db)/x', 'w app:***', 'w'],
    [`w ghp_${'hunter2'.repeat(5)}`, 'w ***', 'w'],
    ['app serve --password hunter2', 'app serve --pas', 'app serve'],
    ['nginx: worker process', 'nginx: worker p', 'nginx: worker'],
    ['kworker/u16:2-events', 'kworker/u16:2-e', 'u16:2-events'],
  ];
  for (const [title, name, role] of cases) {
    it(`leaves ${name} of ${title}, also for those who inherit the name`, () => {
      const names = new NameMasker(true);
      const label = labeller({ args: true }, splitAtNul, names);
      for (let i = 0; i < 2; i++)
        assert.deepEqual(label(nameOf(title), title), { name, argv: maskArguments([title]), role });
      assert.equal(names.alone(nameOf(title)), name);
      assert.equal(label(nameOf(title), null).name, name);
      assert.equal(new NameMasker(true).alone(nameOf(title)), name, 'if the title was never read');
    });
  }

  it('is gone with the other arguments when none are kept, even if nothing tells it', () => {
    const label = labeller({ args: false }, splitAtNul);
    const names = {
      'app -x hunter2': 'app ***',
      'app run hunter2': 'app run ***',
      'token=hunter2 x': 'token=***',
      'npm install': 'npm install',
      'nginx: worker process': 'nginx: worker ***',
    };
    for (const [title, name] of Object.entries(names)) assert.equal(label(nameOf(title), title).name, name);
    assert.equal(label('My Editor 2', '/opt/My Editor 2\0a').name, 'My Editor 2');
  });

  it('is told from the ordinary names of threads', () => {
    const names = [
      'GC Thread#0',
      'C2 CompilerThre',
      'rocksdb:bottom0',
      'tokio-runtime-w',
      'Isolated Web Co',
      'Signal Dispatch',
    ];
    for (const args of [true, false]) {
      for (const name of names) assert.equal(new NameMasker(args).alone(name), name);
    }
    assert.equal(new NameMasker(false).alone('app -x hunter2'), 'app ***');
  });

  it('is masked in a name that comes with no command line, and in its role', () => {
    const label = labeller({ args: true }, splitAtNul);
    assert.deepEqual(label('mysql -phunter2', null), { name: 'mysql -p***', argv: null, role: 'mysql -p***' });
  });

  it("is shown to the caller's own rules", () => {
    const label = labeller({ roles: ({ name }) => String(name === 'app pw=hunter2') }, splitAtNul);
    assert.equal(label('app pw=hunter2', 'app pw=hunter2').role, 'true');
  });
});
