<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.winnow</groupId>
    <artifactId>winnow-parent</artifactId>
    <version>0.3.0</version>
  </parent>

  <artifactId>winnow-rerank</artifactId>
  <description>Finds the nearest vectors of a Lucene index for the least waiting.</description>

  <properties>
    <!-- Lucene's test framework makes temporary indexes, and tmpfs cannot evict them. -->
    <test.jvm.flags>-Xmx1g -XX:+UseParallelGC -Djava.io.tmpdir=${project.build.directory}</test.jvm.flags>
  </properties>

  <dependencies>
    <dependency>
      <groupId>org.apache.lucene</groupId>
      <artifactId>lucene-core</artifactId>
      <version>${lucene.oldest.version}</version>
    </dependency>
    <dependency>
      <groupId>org.apache.lucene</groupId>
      <artifactId>lucene-backward-codecs</artifactId>
      <version>${lucene.oldest.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.apache.lucene</groupId>
      <artifactId>lucene-test-framework</artifactId>
      <version>${lucene.oldest.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.junit.vintage</groupId>
      <artifactId>junit-vintage-engine</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <executions>
          <execution>
            <id>old-lucene</id>
            <phase>process-test-resources</phase>
            <goals>
              <goal>copy</goal>
            </goals>
            <configuration>
              <outputDirectory>${project.build.directory}/old-lucene</outputDirectory>
              <artifactItems>
                <artifactItem>
                  <groupId>org.apache.lucene</groupId>
                  <artifactId>lucene-core</artifactId>
                  <version>9.12.3</version>
                </artifactItem>
                <artifactItem>
                  <groupId>org.apache.lucene</groupId>
                  <artifactId>lucene-core</artifactId>
                  <version>10.2.2</version>
                </artifactItem>
              </artifactItems>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <configuration>
          <systemPropertyVariables>
            <expected.lucene>${lucene.oldest.version}</expected.lucene>
          </systemPropertyVariables>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-failsafe-plugin</artifactId>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <profile>
      <id>slow</id>
      <build>
        <plugins>
          <plugin>
            <artifactId>maven-surefire-plugin</artifactId>
            <executions>
              <execution>
                <!-- The same classes, not recompiled, on the Lucene that the server uses. -->
                <id>newest-lucene</id>
                <goals>
                  <goal>test</goal>
                </goals>
                <configuration>
                  <reportNameSuffix>newest-lucene</reportNameSuffix>
                  <!-- Recall does not depend on Lucene's version, and takes long to measure. -->
                  <excludes>
                    <exclude>**/CalibratorTest.java</exclude>
                    <exclude>**/CandidateSearchTest.java</exclude>
                    <exclude>**/NarrowGraphTest.java</exclude>
                  </excludes>
                  <systemPropertyVariables>
                    <expected.lucene>${lucene.version}</expected.lucene>
                  </systemPropertyVariables>
                  <classpathDependencyExcludes>
                    <exclude>org.apache.lucene:*</exclude>
                  </classpathDependencyExcludes>
                  <additionalClasspathDependencies>
                    <additionalClasspathDependency>
                      <groupId>org.apache.lucene</groupId>
                      <artifactId>lucene-backward-codecs</artifactId>
                      <version>${lucene.version}</version>
                    </additionalClasspathDependency>
                    <additionalClasspathDependency>
                      <groupId>org.apache.lucene</groupId>
                      <artifactId>lucene-test-framework</artifactId>
                      <version>${lucene.version}</version>
                    </additionalClasspathDependency>
                  </additionalClasspathDependencies>
                </configuration>
              </execution>
              <execution>
                <id>plain-paths</id>
                <goals>
                  <goal>test</goal>
                </goals>
                <configuration>
                  <reportNameSuffix>plain-paths</reportNameSuffix>
                  <argLine>--enable-native-access=ALL-UNNAMED -Dwinnow.madvise=false ${test.jvm.flags}</argLine>
                  <includes>
                    <include>**/RescorerTest.java</include>
                    <include>**/QuantizerTest.java</include>
                  </includes>
                </configuration>
              </execution>
              <execution>
                <id>narrow-vectors</id>
                <goals>
                  <goal>test</goal>
                </goals>
                <configuration>
                  <reportNameSuffix>narrow-vectors</reportNameSuffix>
                  <argLine>${winnow.jvm.flags} -XX:MaxVectorSize=16 ${test.jvm.flags}</argLine>
                  <includes>
                    <include>**/internal/simd/*Test.java</include>
                    <include>**/StorageTest.java</include>
                  </includes>
                </configuration>
              </execution>
              <execution>
                <!-- The width of AVX2, which a host with AVX-512 would not otherwise use. -->
                <id>medium-vectors</id>
                <goals>
                  <goal>test</goal>
                </goals>
                <configuration>
                  <reportNameSuffix>medium-vectors</reportNameSuffix>
                  <argLine>${winnow.jvm.flags} -XX:MaxVectorSize=32 ${test.jvm.flags}</argLine>
                  <includes>
                    <include>**/internal/simd/*Test.java</include>
                    <include>**/StorageTest.java</include>
                  </includes>
                </configuration>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
