import java.io.File;
import java.io.StringWriter;
import java.util.*;
import java.util.stream.Collectors;
import org.apache.maven.repository.RepositorySystem;
import org.apache.maven.settings.*;
import org.apache.maven.settings.building.*;
import org.apache.maven.settings.io.xpp3.SettingsXpp3Writer;
import org.codehaus.plexus.util.xml.Xpp3Dom;
import org.sonatype.plexus.components.cipher.DefaultPlexusCipher;
import org.sonatype.plexus.components.sec.dispatcher.SecUtil;

/** Prints what Maven is set to do, as the Findings of findings.proto. It uses Maven's own libraries. */
class AskMaven {
  static final List<String> registries = new ArrayList<>();
  static final File folder = new File(System.getenv("HOME"), ".m2");
  static Settings settings;

  /** The one argument is Maven's home. */
  public static void main(String[] arguments) throws Exception {
    SettingsBuildingRequest request = new DefaultSettingsBuildingRequest()
        .setGlobalSettingsFile(new File(arguments[0], "conf/settings.xml"))
        .setUserSettingsFile(new File(folder, "settings.xml"))
        .setSystemProperties(System.getProperties());
    settings = new DefaultSettingsBuilderFactory().newInstance().build(request).getEffectiveSettings();

    // Servers and properties hold the secrets, and are left out.
    Settings shown = new Settings();
    shown.setMirrors(settings.getMirrors());
    shown.setActiveProfiles(settings.getActiveProfiles());
    shown.setPluginGroups(settings.getPluginGroups());
    for (Mirror mirror : settings.getMirrors()) {
      if (!mirror.isBlocked()) add(mirror.getId(), mirror.getUrl());
    }
    for (Profile profile : settings.getProfiles()) {
      List<Repository> all = new ArrayList<>(profile.getRepositories());
      all.addAll(profile.getPluginRepositories());
      for (Repository repository : all) {
        profile.getProperties().forEach(
            (name, value) -> repository.setUrl(repository.getUrl().replace("${" + name + "}", value.toString())));
        if (!isMirrored(repository.getId())) add(repository.getId(), repository.getUrl());
      }
      profile.setProperties(new Properties());
      shown.addProfile(profile);
    }
    if (!isMirrored(RepositorySystem.DEFAULT_REMOTE_REPO_ID)) add("", RepositorySystem.DEFAULT_REMOTE_REPO_URL);

    StringWriter file = new StringWriter();
    new SettingsXpp3Writer().write(file, shown);
    // Java does not go by $HOME. Maven splits its options at spaces.
    String start = "case $HOME in *' '*) ;; *) MAVEN_OPTS=\"$MAVEN_OPTS -Duser.home=$HOME\" ;; esac\n";
    System.out.println("\f{\"registries\": " + registries + ", \"files\": "
        + object(".m2/settings.xml", file.toString(), ".mavenrc", start) + "}");
  }

  static boolean isMirrored(String id) {
    return settings.getMirrors().stream().anyMatch(mirror -> {
      List<String> ids = Arrays.asList(mirror.getMirrorOf().split("\\s*,\\s*"));
      return !ids.contains("!" + id) && (ids.contains(id) || ids.contains("*"));
    });
  }

  static void add(String id, String url) throws Exception {
    Server server = Optional.ofNullable(settings.getServer(id)).orElse(new Server());
    Xpp3Dom more = (Xpp3Dom) server.getConfiguration();
    Xpp3Dom headers = more == null ? null : more.getChild("httpHeaders");
    if (headers != null && headers.getChildCount() > 0) {
      Xpp3Dom first = headers.getChild(0);
      registries.add(object("url", url, "header", first.getChild("name").getValue() + ": ",
          "token", first.getChild("value").getValue()));
    } else {
      registries.add(object("url", url, "user", server.getUsername(), "password", decrypted(server.getPassword())));
    }
  }

  static String decrypted(String password) throws Exception {
    DefaultPlexusCipher cipher = new DefaultPlexusCipher();
    File security = new File(folder, "settings-security.xml");
    if (!security.exists() || !cipher.isEncryptedString(password)) return password;
    String master = SecUtil.read(security.getPath(), true).getMaster();
    return cipher.decryptDecorated(password, cipher.decryptDecorated(master, "settings.security"));
  }

  static String object(String... pairs) {
    StringJoiner members = new StringJoiner(", ", "{", "}");
    for (int i = 0; i < pairs.length; i += 2) {
      if (pairs[i + 1] != null) members.add(quoted(pairs[i]) + ": " + quoted(pairs[i + 1]));
    }
    return members.toString();
  }

  static String quoted(String text) {
    return text.chars().mapToObj(c -> String.format("\\u%04x", c)).collect(Collectors.joining("", "\"", "\""));
  }
}
