//! The compose file's services as plain processes, with its commands, environment and health checks.
//!
//! Two things are translated. Each service has a folder for its root, which holds only what it
//! mounts. Each address, such as `web:8080`, becomes a free port on loopback.

use std::collections::{BTreeMap, HashMap};
use std::fs::{self, File};
use std::net::{TcpListener, TcpStream};
use std::os::unix::fs::{PermissionsExt, chown, symlink};
use std::path::{Path, PathBuf};
use std::time::Duration;

use nix::sys::signal::{Signal, kill};
use nix::unistd::{Pid, Uid, User};
use serde::Deserialize;
use tempfile::TempDir;
use testkit::soon;
use tokio::process::{Child, Command};

use crate::{Ran, run};

pub const REPOSITORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");
const ADDRESSES: [&str; 7] = [
    "postgres:5432",
    "web:8080",
    "ingest:8080",
    "worker:8080",
    "mailpit:1025",
    "mailpit:8025",
    "collector:4318",
];

#[derive(Deserialize)]
pub struct Service {
    entrypoint: Option<Vec<String>>,
    command: Option<Vec<String>>,
    healthcheck: Option<Healthcheck>,
    #[serde(default)]
    pub environment: BTreeMap<String, String>,
    #[serde(default)]
    pub volumes: Vec<Mount>,
    #[serde(default)]
    pub ports: Vec<Port>,
}

#[derive(Deserialize)]
struct Healthcheck {
    test: Vec<String>,
}

#[derive(Deserialize)]
pub struct Mount {
    pub source: Option<String>,
    target: String,
}

#[derive(Deserialize)]
pub struct Port {
    pub host_ip: Option<String>,
    pub published: Option<String>,
}

/// As Compose resolves them from `.env.example`, with `settings` over it.
pub async fn services(settings: &[(&str, &str)]) -> BTreeMap<String, Service> {
    let mut compose = Command::new("docker-compose");
    compose.env_clear().env("PATH", path()).envs(settings.iter().copied()).current_dir(REPOSITORY);
    compose.args(["--env-file", ".env.example", "--profile", "*", "config", "--format", "json"]);
    serde_json::from_value(run(&mut compose).await.json()["services"].take()).unwrap()
}

pub struct Stack {
    services: BTreeMap<String, Service>,
    running: HashMap<&'static str, Child>,
    ports: HashMap<&'static str, u16>,
    folder: TempDir,
}

impl Stack {
    /// Returns it with its origin.
    pub async fn new(settings: &[(&str, &str)]) -> (Self, String) {
        let listen = || TcpListener::bind("127.0.0.1:0").unwrap();
        let port = |listener: &TcpListener| listener.local_addr().unwrap().port();
        let (listeners, public) = (ADDRESSES.map(|_| listen()), port(&listen()).to_string());
        let ports = ADDRESSES.into_iter().zip(listeners.iter().map(port)).collect();
        let services = services(&[settings, &[("PORT", &public)]].concat()).await;
        let folder = TempDir::new().unwrap();
        // Postgres may have to run as another user.
        fs::set_permissions(&folder, PermissionsExt::from_mode(0o711)).unwrap();
        let stack = Self { services, running: HashMap::new(), ports, folder };
        stack.services.keys().for_each(|name| stack.mount(name));
        (stack, format!("http://localhost:{public}"))
    }

    pub fn address(&self, address: &str) -> String {
        format!("127.0.0.1:{}", self.ports[address])
    }

    pub fn path(&self, service: &str, path: &str) -> PathBuf {
        self.folder.path().join(service).join(path.trim_start_matches('/'))
    }

    pub fn log(&self, service: &str) -> String {
        fs::read_to_string(self.path(service, "log")).unwrap_or_default()
    }

    /// For a service that ends by itself.
    pub async fn run(&self, name: &str, more: &[&str]) -> Ran {
        run(self.own_command(name, &["plumbline"]).args(more)).await
    }

    pub async fn start_roles(&mut self) {
        for role in ["web", "ingest", "worker"] {
            self.start(role, self.own_command(role, &["plumbline"]));
            self.wait_until_healthy(role).await;
        }
    }

    /// Does what the image's entry point does.
    pub async fn start_postgres(&mut self) {
        let variable = |name: &str| self.services["postgres"].environment[name].clone();
        let (user, data) =
            (variable("POSTGRES_USER"), self.path("postgres", "/var/lib/postgresql/data/"));
        let password = fs::read(self.path("postgres", &variable("POSTGRES_PASSWORD_FILE")));
        fs::write(self.path("postgres", "password"), password.unwrap()).unwrap();
        fs::write(self.path("postgres", "create"), format!("CREATE DATABASE {user}")).unwrap();
        let nobody = User::from_name("nobody").unwrap().filter(|_| Uid::effective().is_root());
        chown(&data, nobody.as_ref().map(|user| user.uid.as_raw()), None).unwrap();
        let unprivileged = |mut command: Command| {
            if let Some(user) = &nobody {
                command.uid(user.uid.as_raw()).gid(user.gid.as_raw());
            }
            command.env("PGDATA", &data);
            command
        };
        let initdb =
            ["initdb", "--pwfile=password", "-NU", &user, &variable("POSTGRES_INITDB_ARGS")];
        let mut create = self.command("postgres", &["postgres", "--single", "-F", "postgres"]);
        create.stdin(File::open(self.path("postgres", "create")).unwrap());
        for step in [self.command("postgres", &initdb), create] {
            let ran = run(&mut unprivileged(step)).await;
            assert_eq!(ran.code, 0, "{ran:#?}");
        }
        let mut server = unprivileged(self.own_command("postgres", &[]));
        server.args(["-F", "-h", "127.0.0.1", "-k", ""]);
        self.start("postgres", server);
        self.wait_until_healthy("postgres").await;
    }

    pub async fn start_caddy(&mut self, origin: &str) {
        let file = self.path("caddy", "/etc/caddy/Caddyfile");
        let text = fs::read_to_string(&file).unwrap();
        fs::write(file, text.replacen("{\n", "{\n\tdefault_bind 127.0.0.1\n", 1)).unwrap();
        self.start("caddy", self.own_command("caddy", &[]));
        self.wait_until_listening("caddy", &origin.replace("http://localhost", "127.0.0.1")).await;
    }

    pub async fn start_mailpit(&mut self) {
        self.start("mailpit", self.own_command("mailpit", &["mailpit"]));
        self.wait_until_listening("mailpit", &self.address("mailpit:8025")).await;
    }

    /// Rotel stands where the OpenTelemetry Collector does, and logs each span in the same form.
    pub async fn start_collector(&mut self) {
        let words = "rotel-agent start --exporter blackhole --disable-batching \
                     --debug-log traces --debug-log-verbosity detailed \
                     --otlp-grpc-endpoint 127.0.0.1:0 --otlp-http-endpoint 0.0.0.0:4318";
        self.start("collector", self.command("collector", &Vec::from_iter(words.split(' '))));
        self.wait_until_listening("collector", &self.address("collector:4318")).await;
    }

    pub fn terminate(&self, name: &str) {
        let pid = Pid::from_raw(self.running[name].id().unwrap().cast_signed());
        kill(pid, Signal::SIGTERM).unwrap();
    }

    pub async fn ends_well(&mut self, name: &str) {
        let ended = soon(self.running.remove(name).unwrap().wait()).await.unwrap();
        assert!(ended.success(), "{name}: {}", self.log(name));
    }

    /// Other programs announce nothing, so this looks again and again, as Compose does.
    pub async fn until(&self, watched: &str, mut is_so: impl AsyncFnMut() -> bool) {
        let look = async {
            while !is_so().await {
                tokio::time::sleep(Duration::from_millis(50)).await;
            }
        };
        let seen = tokio::time::timeout(Duration::from_secs(60), look).await;
        assert!(seen.is_ok(), "{watched}: {}", self.log(watched));
    }

    pub async fn wait_until_healthy(&self, name: &str) {
        let check = &self.services[name].healthcheck.as_ref().unwrap().test[1..];
        self.until(name, async || run(&mut self.command(name, check)).await.code == 0).await;
    }

    async fn wait_until_listening(&self, name: &str, address: &str) {
        self.until(name, async || TcpStream::connect(address).is_ok()).await;
    }

    fn start(&mut self, name: &'static str, mut command: Command) {
        let log = File::create(self.path(name, "log")).unwrap();
        command.stdout(log.try_clone().unwrap()).stderr(log);
        self.running.insert(name, command.spawn().unwrap());
    }

    fn own_command(&self, name: &str, image_entrypoint: &[&str]) -> Command {
        let Service { entrypoint, command, .. } = &self.services[name];
        let image = image_entrypoint.iter().map(|word| word.to_string()).collect();
        let words = [entrypoint.clone().unwrap_or(image), command.clone().unwrap_or_default()];
        self.command(name, &words.concat())
    }

    fn command(&self, name: &str, words: &[impl AsRef<str>]) -> Command {
        let mut words = words.iter().map(|word| self.translate(name, word.as_ref()));
        let (mut command, root) = (Command::new(words.next().unwrap()), self.path(name, ""));
        command.args(words).current_dir(&root).kill_on_drop(true).env_clear();
        command.env("PATH", path()).env("HOME", &root).env("TMPDIR", &root);
        command.envs(
            (name == "postgres").then(|| ("PGPORT", self.ports["postgres:5432"].to_string())),
        );
        let environment = self.services[name].environment.iter();
        command.envs(environment.map(|(key, value)| (key, self.translate(name, value))));
        command
    }

    fn translate(&self, name: &str, text: &str) -> String {
        if text.starts_with('/') {
            return self.path(name, text).display().to_string();
        }
        ADDRESSES.iter().fold(text.to_owned(), |text, address| {
            let own = ["0.0.0.0", "127.0.0.1"].map(|host| address.replace(name, host));
            let spellings = own.iter().map(String::as_str).chain([*address]);
            spellings.fold(text, |text, spelling| text.replace(spelling, &self.address(address)))
        })
    }

    fn mount(&self, name: &str) {
        fs::create_dir_all(self.path(name, "")).unwrap();
        for Mount { source, target } in &self.services[name].volumes {
            let target = self.path(name, target);
            fs::create_dir_all(target.parent().unwrap()).unwrap();
            match source {
                Some(file) if Path::new(file).is_absolute() => {
                    let text = self.translate(name, &fs::read_to_string(file).unwrap());
                    fs::write(target, text).unwrap();
                }
                Some(volume) => {
                    fs::create_dir_all(self.path("volumes", volume)).unwrap();
                    symlink(self.path("volumes", volume), target).unwrap();
                }
                None => fs::create_dir(target).unwrap(),
            }
        }
    }
}

/// Ours, with the built program first and Debian's Postgres last.
fn path() -> std::ffi::OsString {
    let built = Path::new(env!("CARGO_BIN_EXE_plumbline")).parent().unwrap().to_owned();
    let versions = fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten();
    let ours = std::env::var_os("PATH").unwrap();
    let folders = [built].into_iter().chain(std::env::split_paths(&ours));
    std::env::join_paths(folders.chain(versions.map(|version| version.path().join("bin")))).unwrap()
}
