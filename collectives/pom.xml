<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.gatun</groupId>
    <artifactId>gatun</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>collectives</artifactId>
  <name>Gatun collectives</name>
  <description>Tagged messages and collectives: the one dependency most programs need</description>

  <dependencies>
    <dependency>
      <groupId>dev.gatun</groupId>
      <artifactId>transport-api</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.gatun</groupId>
      <artifactId>launch</artifactId>
      <scope>runtime</scope>
    </dependency>
    <dependency>
      <groupId>dev.gatun</groupId>
      <artifactId>transport-shm</artifactId>
      <scope>runtime</scope>
    </dependency>
    <dependency>
      <groupId>dev.gatun</groupId>
      <artifactId>transport-verbs</artifactId>
      <scope>runtime</scope>
    </dependency>
    <dependency>
      <groupId>dev.gatun</groupId>
      <artifactId>transport-ugni</artifactId>
      <scope>runtime</scope>
    </dependency>
    <dependency>
      <groupId>dev.gatun</groupId>
      <artifactId>transport-tcp</artifactId>
      <scope>runtime</scope>
    </dependency>
    <dependency>
      <groupId>dev.gatun</groupId>
      <artifactId>testkit</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.junit.platform</groupId>
      <artifactId>junit-platform-launcher</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <configuration>
          <compilerArgs combine.children="append">
            <arg>--add-modules=jdk.incubator.vector</arg>
          </compilerArgs>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
